package dev.upsum.benchmarks.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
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
                   scripts/benchmark [--no-build] --jmh [JMH argument...]

              --rows REGEX       measure only the rows whose label contains a match; the others stay as they are
              --second-jdk DIR   the JDK for the section second-jdk; the default is $SECOND_JDK
              --dry-run          print the tables and write nothing
              --smoke            a dry run with one short iteration of everything, to see that it works
            """;

    static Arguments parse(String... words) {
        Deque<String> rest = new ArrayDeque<>(List.of(words));
        List<String> sections = new ArrayList<>();
        Optional<Pattern> rows = Optional.empty();
        Optional<String> secondJdk = Optional.ofNullable(System.getenv("SECOND_JDK"));
        boolean smoke = false;
        boolean dryRun = false;
        boolean help = false;
        while (!rest.isEmpty()) {
            String word = rest.remove();
            switch (word) {
                case "--rows" -> rows = Optional.of(Pattern.compile(valueOf(word, rest)));
                case "--second-jdk" -> secondJdk = Optional.of(valueOf(word, rest));
                case "--smoke" -> smoke = true;
                case "--dry-run" -> dryRun = true;
                case "--help" -> help = true;
                default -> sections.add(word);
            }
        }
        return new Arguments(sections, rows, secondJdk.map(Arguments::javaOf), smoke, dryRun || smoke, help);
    }

    private static String valueOf(String option, Deque<String> rest) {
        if (rest.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return rest.remove();
    }

    private static Path javaOf(String jdk) {
        Path java = Path.of(jdk, "bin", "java");
        if (!Files.isExecutable(java)) {
            throw new IllegalArgumentException(jdk + " is not a JDK: it has no bin/java");
        }
        return java;
    }
}
