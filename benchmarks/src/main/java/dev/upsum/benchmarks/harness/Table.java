package dev.upsum.benchmarks.harness;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A Markdown table whose rows are measured one by one, or kept from the page when they are not selected. */
public final class Table {
    private final List<String> headers;
    private final List<List<String>> previousRows;
    private final Predicate<String> selected;
    private final List<List<String>> rows = new ArrayList<>();
    private boolean measuredAnything;
    private boolean keptAnything;

    Table(List<String> headers, String previousMarkdown, Predicate<String> selected) {
        this.headers = headers;
        this.previousRows = previousMarkdown
                .lines()
                .skip(2)
                .map(Table::cellsOf)
                .filter(row -> row.size() == headers.size())
                .toList();
        this.selected = selected;
    }

    /** Adds a row. The label fills the first column, and must be unique in this table. */
    public Table row(String label, Callable<List<?>> otherCells) throws Exception {
        if (selected.test(label)) {
            List<String> row = new ArrayList<>(List.of(label));
            otherCells.call().forEach(cell -> row.add(cell.toString()));
            rows.add(row);
            measuredAnything = true;
        } else {
            for (List<String> row : previousRows) {
                if (row.get(0).equals(label)) {
                    rows.add(row);
                    keptAnything = true;
                }
            }
        }
        return this;
    }

    public List<String> headers() {
        return headers;
    }

    public List<List<String>> rows() {
        return List.copyOf(rows);
    }

    boolean measuredAnything() {
        return measuredAnything;
    }

    boolean keptAnything() {
        return keptAnything;
    }

    String toMarkdown() {
        List<List<String>> lines = new ArrayList<>(List.of(headers, Collections.nCopies(headers.size(), "---")));
        lines.addAll(rows);
        return lines.stream()
                .map(cells -> "| " + String.join(" | ", cells) + " |")
                .collect(Collectors.joining("\n"));
    }

    private static List<String> cellsOf(String line) {
        return Arrays.stream(line.substring(1, line.length() - 1).split("\\|", -1))
                .map(String::strip)
                .toList();
    }
}
