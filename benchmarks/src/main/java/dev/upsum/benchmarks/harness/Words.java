package dev.upsum.benchmarks.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The words of a command line that are still to be read. A bad one throws {@link IllegalArgumentException}. */
public final class Words {
    private final Deque<String> rest;

    public Words(String... words) {
        rest = new ArrayDeque<>(List.of(words));
    }

    public boolean hasNext() {
        return !rest.isEmpty();
    }

    public String next() {
        return rest.remove();
    }

    public String valueOf(String option) {
        if (rest.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return rest.remove();
    }

    public int countOf(String option) {
        String value = valueOf(option);
        if (!value.matches("[1-9][0-9]{0,8}")) {
            throw new IllegalArgumentException(option + " needs a positive number, not " + value);
        }
        return Integer.parseInt(value);
    }

    /** The {@code java} program of the JDK in a directory. */
    public static Path javaOf(String jdk) {
        Path java = Path.of(jdk, "bin", "java");
        if (!Files.isExecutable(java)) {
            throw new IllegalArgumentException(jdk + " is not a JDK: it has no bin/java");
        }
        return java;
    }
}
