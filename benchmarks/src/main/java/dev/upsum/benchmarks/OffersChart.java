package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Table;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Draws a panel of bars for each workload. It reads the table's cells, so it also shows rows of an earlier run. */
final class OffersChart {
    private static final int UNDRAWN = 3;
    private static final int COLUMNS = 2;
    private static final int MARGIN = 24;
    private static final int HEADER = 76;
    private static final int PANEL_WIDTH = 416;
    private static final int PANEL_HEIGHT = 140;
    private static final int NAME_WIDTH = 124;
    private static final int LONGEST_BAR = 216;
    private static final int BAR_PITCH = 21;
    private static final int BAR_HEIGHT = 15;

    private record Bar(String name, String label, double value, double error) {
        static Bar parse(String name, String cell) {
            List<String> parts = List.of(cell.split(" ± "));
            return new Bar(name, parts.get(0), number(parts.get(0)), parts.size() > 1 ? number(parts.get(1)) : 0);
        }

        private static double number(String text) {
            return Double.parseDouble(text.replace(",", ""));
        }
    }

    private final StringBuilder svg = new StringBuilder();

    private OffersChart() {}

    /** The table's columns are the workload, Upsum and the peers, and then two baselines and the ratio, which are not drawn. */
    static String draw(Table table, List<String> workloads, String platform) {
        OffersChart chart = new OffersChart();
        List<List<String>> rows = table.rows().stream()
                .filter(row -> workloads.contains(row.get(0)))
                .sorted(Comparator.comparingInt(row -> workloads.indexOf(row.get(0))))
                .toList();
        int width = 2 * MARGIN + COLUMNS * PANEL_WIDTH;
        int height = HEADER + (rows.size() + COLUMNS - 1) / COLUMNS * PANEL_HEIGHT + MARGIN;
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %1$d %2$d'",
                width, height);
        chart.add(
                "     font-family='system-ui, Helvetica, Arial, sans-serif' font-size='12' fill='#1f2328' role='img'>");
        chart.add("<title>Events a second for Upsum and its peers</title>");
        chart.add("<rect width='100%%' height='100%%' rx='8' fill='#fff'/>");
        chart.text(MARGIN, 32, "font-size='17' font-weight='600'", "Millions of events a second, 2 threads");
        chart.text(
                MARGIN,
                52,
                "fill='#59636e'",
                "Count, sum and extremes per key. Longer is better, and each panel has its own scale. Ratios are to the best peer.");
        for (int i = 0; i < rows.size(); i++) {
            chart.panel(
                    MARGIN + i % COLUMNS * PANEL_WIDTH,
                    HEADER + i / COLUMNS * PANEL_HEIGHT,
                    table.headers(),
                    rows.get(i));
        }
        chart.text(
                MARGIN,
                height - 14,
                "fill='#59636e' font-size='11'",
                platform + ". Whiskers are 95% confidence intervals.");
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void panel(int x, int y, List<String> headers, List<String> cells) {
        List<Bar> bars = IntStream.range(1, cells.size() - UNDRAWN)
                .filter(column -> !cells.get(column).isEmpty())
                .mapToObj(column -> Bar.parse(headers.get(column), cells.get(column)))
                .toList();
        double bestPeer = bars.stream().skip(1).mapToDouble(Bar::value).max().orElseThrow();
        double scale = LONGEST_BAR
                / bars.stream()
                        .mapToDouble(bar -> bar.value() + bar.error())
                        .max()
                        .orElseThrow();
        text(x, y + 12, "font-size='13' font-weight='600'", cells.get(0).replace("`", ""));
        text(
                x + PANEL_WIDTH - MARGIN - 8,
                y + 12,
                "text-anchor='end' font-weight='600' fill='#0969da'",
                String.format(Locale.ROOT, "%.1f×", bars.get(0).value() / bestPeer));
        for (int i = 0; i < bars.size(); i++) {
            bar(x + NAME_WIDTH, y + 22 + i * BAR_PITCH, bars.get(i), scale, i == 0);
        }
    }

    private void bar(int x, int y, Bar bar, double scale, boolean highlighted) {
        String weight = highlighted ? "font-weight='600'" : "fill='#59636e'";
        double low = x + Math.max(0, bar.value() - bar.error()) * scale;
        double high = x + (bar.value() + bar.error()) * scale;
        text(x - 8, y + 12, weight + " text-anchor='end'", bar.name());
        add(
                "<rect x='%d' y='%d' width='%.1f' height='%d' rx='2' fill='%s'/>",
                x, y, bar.value() * scale, BAR_HEIGHT, highlighted ? "#2f81f7" : "#b6bfc9");
        add("<path d='M%.1f %.1fH%.1f' stroke='#1f2328'/>", low, y + BAR_HEIGHT / 2.0, high);
        text((int) high + 6, y + 12, weight, bar.label());
    }

    private void text(int x, int y, String attributes, String content) {
        add(
                "<text x='%d' y='%d' %s>%s</text>",
                x, y, attributes, content.replace("&", "&amp;").replace("<", "&lt;"));
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
