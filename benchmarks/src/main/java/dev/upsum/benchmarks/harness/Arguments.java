package dev.upsum.benchmarks.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The command line. */
record Arguments(
        List<String> sections,
        Optional<Pattern> rows,
        Optional<Path> secondJava,
        boolean smoke,
        boolean dryRun,
        boolean help) {
    static final String USAGE = """
            usage: scripts/benchmark [--no-build] [option...] [section...]
                   scripts/benchmark [--no-build] --quick REGEX [option...]   (--quick --help has its options)
                   scripts/benchmark [--no-build] --jmh [JMH argument...]

              --rows REGEX       measure only the rows whose label contains a match; the others stay as they are
              --second-jdk DIR   the JDK for the sections second-jdk and virtual-threads; the default is $SECOND_JDK
              --dry-run          print the tables and write nothing
              --smoke            a dry run with one short iteration of everything, to see that it works
            """;

    static Arguments parse(String... words) {
        Words rest = new Words(words);
        List<String> sections = new ArrayList<>();
        Optional<Pattern> rows = Optional.empty();
        Optional<String> secondJdk = Optional.ofNullable(System.getenv("SECOND_JDK"));
        boolean smoke = false;
        boolean dryRun = false;
        boolean help = false;
        while (rest.hasNext()) {
            String word = rest.next();
            switch (word) {
                case "--rows" -> rows = Optional.of(Pattern.compile(rest.valueOf(word)));
                case "--second-jdk" -> secondJdk = Optional.of(rest.valueOf(word));
                case "--smoke" -> smoke = true;
                case "--dry-run" -> dryRun = true;
                case "--help" -> help = true;
                default -> sections.add(word);
            }
        }
        return new Arguments(sections, rows, secondJdk.map(Words::javaOf), smoke, dryRun || smoke, help);
    }
}
