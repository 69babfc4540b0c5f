package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Words;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The command line of the quick mode. */
record QuickArguments(List<OfferCase> rows, Writers writers, int forks, boolean upsumOnly) {
    private static final List<OfferCase> ROWS =
            Stream.concat(OfferCase.MAIN.stream(), OfferCase.OTHERS.stream()).toList();

    static String usage() {
        return """
                usage: scripts/benchmark --quick REGEX [option...]

                  --threads N    the threads that offer; the default is 2
                  --virtual      makes them virtual, on the JDK of --jdk or else $SECOND_JDK
                  --jdk DIR      runs on another JDK
                  --forks N      interleaved forks of each contender; the default is 1
                  --upsum-only   leaves out the peers
                  --no-build     skips Maven

                REGEX selects the rows whose label contains a match:
                """
                + String.join("", ROWS.stream().map(row -> "\n  " + row.label()).toList());
    }

    static QuickArguments parse(String... arguments) {
        Words words = new Words(arguments);
        List<OfferCase> rows = List.of();
        int threads = 2;
        int forks = 1;
        boolean virtual = false;
        boolean upsumOnly = false;
        Optional<String> jdk = Optional.empty();
        while (words.hasNext()) {
            String word = words.next();
            switch (word) {
                case "--quick" -> rows = matching(Pattern.compile(words.valueOf(word)));
                case "--threads" -> threads = words.countOf(word);
                case "--forks" -> forks = words.countOf(word);
                case "--jdk" -> jdk = Optional.of(words.valueOf(word));
                case "--virtual" -> virtual = true;
                case "--upsum-only" -> upsumOnly = true;
                default -> throw new IllegalArgumentException("no option of --quick is named " + word);
            }
        }
        if (virtual && jdk.isEmpty()) {
            jdk = Optional.ofNullable(System.getenv("SECOND_JDK"));
            if (jdk.isEmpty() && Runtime.version().feature() < 21) {
                throw new IllegalArgumentException("--virtual needs JDK 21 or later, from --jdk or $SECOND_JDK");
            }
        }
        return new QuickArguments(rows, new Writers(threads, virtual, jdk.map(Words::javaOf)), forks, upsumOnly);
    }

    private static List<OfferCase> matching(Pattern labels) {
        List<OfferCase> rows =
                ROWS.stream().filter(row -> labels.matcher(row.label()).find()).toList();
        if (rows.isEmpty()) {
            throw new IllegalArgumentException("no row matches " + labels);
        }
        return rows;
    }
}
