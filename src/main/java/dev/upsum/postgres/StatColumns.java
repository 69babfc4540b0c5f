package dev.upsum.postgres;

import dev.upsum.Distinct;
import dev.upsum.Statistics;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The columns that hold a summary, and how they merge in SQL. No merge does arithmetic on floats, whose overflow
 * PostgreSQL would answer by failing the whole batch. All of this is the permanent format in docs/postgres-format.md.
 */
final class StatColumns {
    private static final String FLOAT = "double precision";
    private static final String INFINITE = "Infinity";
    private static final int SKETCH_BYTES_AT_ONCE = 4 << 20;

    private final Statistics statistics;
    private final @Nullable String hllSchema;
    private final List<Column> columns = new ArrayList<>();

    /** @param hllSchema the quoted schema of the hll extension, or null to keep the sketches as bytes */
    StatColumns(Statistics statistics, @Nullable String hllSchema) {
        this.statistics = statistics;
        this.hllSchema = hllSchema;
        add("count", "bigint", Wire.LONG);
        add("sum", "numeric", Wire.TEXT);
        add("min", FLOAT, Wire.DOUBLE);
        add("max", FLOAT, Wire.DOUBLE);
        if (statistics.hasVariance()) {
            add("sum_squares", "numeric", Wire.TEXT);
        }
        if (statistics.hasLast()) {
            add("last_value", FLOAT, Wire.DOUBLE);
            add("last_time", "timestamp with time zone", Wire.TEXT);
            add("last_nanos", "numeric", Wire.TEXT);
        }
        statistics
                .distinct()
                .ifPresent(ids -> add("hll", hllSchema == null ? "bytea" : hllSchema + "." + hllType(ids), Wire.BYTES));
        if (hasBins()) {
            add("bins", "integer[]", Wire.TEXT);
            add("bin_values", FLOAT + "[]", Wire.TEXT);
            add("bin_counts", "bigint[]", Wire.TEXT);
        }
    }

    private void add(String name, String type, Wire wire) {
        columns.add(new Column(name, type, wire));
    }

    static String hllType(Distinct ids) {
        return "hll(" + ids.log2m() + "," + ids.registerWidth() + "," + ids.explicitThreshold() + ","
                + (ids.sparse() ? 1 : 0) + ")";
    }

    Statistics statistics() {
        return statistics;
    }

    List<Column> columns() {
        return columns;
    }

    boolean hasBins() {
        return statistics.quantileError().isPresent();
    }

    boolean mergesHllInJava() {
        return statistics.distinct().isPresent() && hllSchema == null;
    }

    boolean hasHllType() {
        return statistics.distinct().isPresent() && hllSchema != null;
    }

    /** How many stored rows to hold at once, up to {@code most}: each may have a full sketch, however small ours is. */
    int rowsAtOnce(int most) {
        return statistics
                .distinct()
                .map(ids -> Math.max(
                        (ids.registerWidth() << ids.log2m()) / Byte.SIZE, ids.explicitThreshold() * Long.BYTES))
                .map(sketchBytes -> Math.min(most, SKETCH_BYTES_AT_ONCE / sketchBytes))
                .orElse(most);
    }

    /** The SET list of an upsert into {@code stored}. */
    String merge() {
        StringJoiner set = new StringJoiner(", ");
        for (Column column : columns) {
            String merged = switch (column.name()) {
                case "count", "sum", "sum_squares" -> "stored.# + excluded.#";
                case "min" -> "least(stored.#, excluded.#)";
                case "max", "last_time", "last_nanos" -> "greatest(stored.#, excluded.#)";
                case "last_value" ->
                    "CASE WHEN excluded.last_nanos >= stored.last_nanos THEN excluded.# ELSE stored.# END";
                default -> null;
            };
            if (merged != null) {
                set.add(("# = " + merged).replace("#", column.name()));
            }
        }
        if (hasHllType()) {
            set.add("hll = " + hllSchema + ".hll_union(stored.hll, excluded.hll)");
        }
        if (hasBins()) {
            set.add("""
                    (bins, bin_values, bin_counts) = (SELECT array_agg(bin), array_agg(value), array_agg(events) FROM (
                        SELECT bin, min(value) AS value, sum(events)::bigint AS events
                        FROM unnest(stored.bins || excluded.bins, stored.bin_values || excluded.bin_values,
                                    stored.bin_counts || excluded.bin_counts) AS each (bin, value, events)
                        GROUP BY bin ORDER BY bin) AS merged)""");
        }
        return set.toString();
    }

    /** What {@link #read} needs from one row. */
    String select() {
        String hll = hllSchema == null ? "hll" : hllSchema + ".hll_send(hll)";
        return "count, sum::text AS sum_text, min, max"
                + (statistics.hasVariance() ? ", sum_squares::text AS squares_text" : "")
                + (statistics.hasLast() ? ", last_value, last_nanos" : "")
                + (statistics.distinct().isPresent() ? ", " + hll + " AS hll_bytes" : "")
                + (hasBins() ? ", bins, bin_counts" : "");
    }

    /** What {@link #read} needs from a group of rows, but for the bins, and for sketches that merge in Java. */
    String selectMerged() {
        return "sum(count)::bigint AS count, sum(sum)::text AS sum_text, min(min) AS min, max(max) AS max"
                + (statistics.hasVariance() ? ", sum(sum_squares)::text AS squares_text" : "")
                + (statistics.hasLast()
                        ? ", (array_agg(last_value ORDER BY last_nanos DESC))[1] AS last_value, max(last_nanos) AS last_nanos"
                        : "")
                + (hasHllType()
                        ? ", " + hllSchema + ".hll_send(" + hllSchema + ".hll_union_agg(hll)) AS hll_bytes"
                        : "");
    }

    /** Adds one value for each of {@link #columns()}. The summary has events. */
    void addValues(Summary summary, List<@Nullable Object> values) {
        BigDecimal sum = SummaryParts.exactSum(summary);
        values.add(summary.count());
        values.add(sum.toString());
        values.add(summary.min());
        values.add(summary.max());
        if (statistics.hasVariance()) {
            double deviations = SummaryParts.squaredDeviations(summary);
            values.add(
                    Double.isInfinite(deviations)
                            ? INFINITE
                            : new BigDecimal(deviations)
                                    .add(squaresOfMean(sum, summary.count()))
                                    .toString());
        }
        if (statistics.hasLast()) {
            Instant time = summary.lastTime();
            values.add(summary.lastValue());
            values.add(FieldType.timestampAtOrAfter(time.truncatedTo(ChronoUnit.MICROS)));
            values.add(BigDecimal.valueOf(time.getEpochSecond())
                    .movePointRight(9)
                    .add(BigDecimal.valueOf(time.getNano()))
                    .toString());
        }
        if (statistics.distinct().isPresent()) {
            values.add(summary.hllBytes());
        }
        if (hasBins()) {
            addBins(summary, values);
        }
    }

    /**
     * The sum of squares is the squared deviations plus this. In floats, taking it away again would cancel every digit
     * that matters; here it is exact when all values are equal, and otherwise has 60 digits to spare.
     */
    private static BigDecimal squaresOfMean(BigDecimal sum, long count) {
        BigDecimal digits = sum.stripTrailingZeros();
        return digits.multiply(digits).divide(BigDecimal.valueOf(count), new MathContext(2 * digits.precision() + 60));
    }

    private static void addBins(Summary summary, List<@Nullable Object> values) {
        StringJoiner bins = new StringJoiner(",", "{", "}");
        StringJoiner binValues = new StringJoiner(",", "{", "}");
        StringJoiner counts = new StringJoiner(",", "{", "}");
        SummaryParts.bins(summary).forEach((bin, count) -> {
            bins.add(Integer.toString(bin));
            binValues.add(Double.toString(SummaryParts.binValue(summary.statistics(), bin)));
            counts.add(Long.toString(count));
        });
        values.add(bins.toString());
        values.add(binValues.toString());
        values.add(counts.toString());
    }

    /** From a row of {@link #select} or {@link #selectMerged}. The row of an outer join that found nothing is empty. */
    Summary read(ResultSet row) throws SQLException {
        return row.getLong("count") == 0 ? statistics.empty() : readParts(row).toSummary();
    }

    SummaryParts readParts(ResultSet row) throws SQLException {
        long count = row.getLong("count");
        BigDecimal sum = new BigDecimal(row.getString("sum_text"));
        SummaryParts parts = SummaryParts.of(statistics, count, sum, row.getDouble("min"), row.getDouble("max"));
        if (statistics.hasVariance()) {
            String squares = row.getString("squares_text");
            parts.setSquaredDeviations(
                    squares.equals(INFINITE)
                            ? Double.POSITIVE_INFINITY
                            : Math.max(
                                    0,
                                    new BigDecimal(squares)
                                            .subtract(squaresOfMean(sum, count))
                                            .doubleValue()));
        }
        if (statistics.hasLast()) {
            BigDecimal time = row.getBigDecimal("last_nanos").movePointLeft(9);
            BigDecimal seconds = time.setScale(0, RoundingMode.FLOOR);
            long nanos = time.subtract(seconds).movePointRight(9).longValue();
            parts.setLast(row.getDouble("last_value"), Instant.ofEpochSecond(seconds.longValueExact(), nanos));
        }
        if (statistics.distinct().isPresent()) {
            addHll(row, parts);
        }
        if (hasBins()) {
            Integer[] bins = (Integer[]) row.getArray("bins").getArray();
            Long[] counts = (Long[]) row.getArray("bin_counts").getArray();
            for (int i = 0; i < bins.length; i++) {
                parts.addBin(bins[i], counts[i]);
            }
        }
        return parts;
    }

    static void addHll(ResultSet row, SummaryParts parts) throws SQLException {
        byte[] hll = row.getBytes("hll_bytes");
        if (hll != null) {
            parts.addHll(hll);
        }
    }
}
