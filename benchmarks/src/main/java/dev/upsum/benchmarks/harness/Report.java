package dev.upsum.benchmarks.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a section measures with, and writes into. */
public final class Report implements JmhSource {
    private static final String STAMP_START = "<sub>";

    private final String section;
    private final List<String> previousBlocks;
    private final JmhRunner runner;
    private final Arguments arguments;
    private final List<Table> tables = new ArrayList<>();
    private final Map<Path, String> files = new LinkedHashMap<>();
    private final Set<String> jdks = new LinkedHashSet<>();

    Report(String section, String previousMarkdown, JmhRunner runner, Arguments arguments) {
        this.section = section;
        this.previousBlocks = List.of(previousMarkdown.split("\n\n"));
        this.runner = runner;
        this.arguments = arguments;
    }

    @Override
    public Jmh jmh(Class<?> benchmark, String method) {
        return new Jmh(runner, jdks::add, benchmark, method);
    }

    /** Appends a table of ratios and targets. */
    public Scorecard scorecard() {
        return new Scorecard(table(Scorecard.HEADERS.toArray(String[]::new)));
    }

    /** Appends a table with any columns. */
    public Table table(String... headers) {
        String previous = previousBlocks.stream()
                .filter(block -> block.startsWith("|"))
                .skip(tables.size())
                .findFirst()
                .orElse("");
        Table table = new Table(List.of(headers), previous, this::selects);
        tables.add(table);
        return table;
    }

    /** Whether the row with this label is to be measured. */
    public boolean selects(String label) {
        return arguments.rows().map(rows -> rows.matcher(label).find()).orElse(true);
    }

    /** Has a file, such as a chart, written along with the tables. */
    public void file(Path path, String content) {
        files.put(path, content);
    }

    /** The {@code java} program of the second JDK, if one was given. */
    public Optional<Path> secondJava() {
        return arguments.secondJava();
    }

    /** The JDK and hardware of the measurements so far. */
    public String platform() throws IOException {
        String jdk = jdks.isEmpty() ? System.getProperty("java.version") : String.join(" and ", jdks);
        return "JDK " + jdk + ", " + Machine.describe();
    }

    boolean measuredAnything() {
        return tables.stream().anyMatch(Table::measuredAnything);
    }

    String toMarkdown() throws IOException {
        Set<String> stamps = new LinkedHashSet<>();
        if (tables.stream().anyMatch(Table::keptAnything)) {
            previousBlocks.stream()
                    .filter(block -> block.startsWith(STAMP_START))
                    .forEach(stamps::add);
        }
        String rows = arguments.rows().map(regex -> " --rows '" + regex + "'").orElse("");
        stamps.add("%s`scripts/benchmark %s%s` on %s: %s.</sub>"
                .formatted(STAMP_START, section, rows, LocalDate.now(ZoneOffset.UTC), platform()));

        List<String> blocks = new ArrayList<>();
        tables.forEach(table -> blocks.add(table.toMarkdown()));
        blocks.addAll(stamps);
        return String.join("\n\n", blocks);
    }

    void writeFiles() throws IOException {
        for (Map.Entry<Path, String> file : files.entrySet()) {
            Files.writeString(file.getKey(), file.getValue());
        }
    }
}
