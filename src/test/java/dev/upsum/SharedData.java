package dev.upsum;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Outside data with known answers, kept beside the checkout. It is one of the {@link Prerequisites}. */
public final class SharedData {
    private static final Path ROOT = Path.of("..", "shared", "data");

    private SharedData() {}

    public static Path path(String name) {
        Path path = ROOT.resolve(name);
        Prerequisites.require(Files.exists(path), "the reference data is not at " + path);
        return path;
    }

    public static List<String> lines(String name) {
        try {
            return Files.readAllLines(path(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The rows of a tab-separated file, by column name. A missing value is an empty string. */
    public static List<Map<String, String>> table(String name) {
        List<String> lines = lines(name);
        String[] columns = lines.get(0).split("\t", -1);
        return lines.stream().skip(1).map(line -> row(columns, line)).toList();
    }

    private static Map<String, String> row(String[] columns, String line) {
        String[] cells = line.split("\t", -1);
        Map<String, String> row = new HashMap<>();
        for (int i = 0; i < columns.length; i++) {
            row.put(columns[i], cells[i]);
        }
        return row;
    }
}
