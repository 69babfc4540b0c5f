package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The columns that hold one part of a result, and how its values get there and back. All of this is the permanent format in
 * docs/postgres-format.md.
 *
 * @param hllSchema the quoted schema of the hll extension, if the part is a sketch of that type and not bytes
 */
record PartColumns(
        ResultPart part, List<Column> columns, @Nullable String hllSchema) {
    private static final String FLOAT = "double precision";
    private static final int DIGITS_OF_A_LONG = 18;

    /** With the columns named by their suffixes, which follow the name of a measure. */
    static PartColumns bySuffix(ResultPart part, @Nullable String hllSchema) {
        String own = part.name().isEmpty() ? "" : "_" + part.name();
        String schema = part.type() == ResultPart.Type.HLL ? hllSchema : null;
        List<Column> columns = switch (part.type()) {
            case COUNT, MIN_LONG, MAX_LONG -> List.of(new Column(own, "bigint", Wire.LONG));
            case SUM -> List.of(new Column(own, "numeric", Wire.DECIMAL));
            case MIN_DOUBLE, MAX_DOUBLE -> List.of(new Column(own, FLOAT, Wire.DOUBLE));
            case FIRST, LAST, LATEST ->
                List.of(
                        new Column(own.isEmpty() ? "" : own + "_value", FLOAT, Wire.DOUBLE),
                        new Column(own + "_time", "timestamp with time zone", Wire.TEXT),
                        new Column(own + "_nanos", "numeric", Wire.TEXT));
            case HLL -> List.of(new Column(own, schema == null ? "bytea" : schema + "." + part.hllType(), Wire.BYTES));
            case BINS ->
                List.of(
                        new Column("_bins", "integer[]", Wire.TEXT),
                        new Column("_bin_values", FLOAT + "[]", Wire.TEXT),
                        new Column("_bin_counts", "bigint[]", Wire.TEXT));
            case STATE -> List.of(new Column(own, "bytea", Wire.BYTES));
        };
        return new PartColumns(part, columns, schema);
    }

    PartColumns named(UnaryOperator<String> nameOfSuffix) {
        return new PartColumns(
                part,
                columns.stream()
                        .map(column -> new Column(nameOfSuffix.apply(column.name()), column.type(), column.wire()))
                        .toList(),
                hllSchema);
    }

    /** Whether a column with no events holds zero, and not NULL. */
    boolean isAdded() {
        return part.type() == ResultPart.Type.COUNT || part.type() == ResultPart.Type.SUM;
    }

    /** Whether it is a sketch of over 4,096 registers. */
    boolean isLargeSketch() {
        return part.type() == ResultPart.Type.HLL && part.hllType().matches("hll\\(1[3-7],.*");
    }

    boolean mergesInJava() {
        return part.type() == ResultPart.Type.STATE || (part.type() == ResultPart.Type.HLL && hllSchema == null);
    }

    /** Adds a cell for each column. A state is left out, as the upsert could not tell a new row's from a stored one. */
    void addCells(@Nullable Object value, List<@Nullable Object> cells) {
        if (value == null || part.type() == ResultPart.Type.STATE) {
            columns.forEach(column -> cells.add(null));
        } else if (value instanceof Map.Entry<?, ?> timed) {
            Instant time = (Instant) timed.getKey();
            cells.add(timed.getValue());
            cells.add(FieldType.timestampAtOrAfter(time.truncatedTo(ChronoUnit.MICROS)));
            cells.add(BigDecimal.valueOf(time.getEpochSecond())
                    .movePointRight(9)
                    .add(BigDecimal.valueOf(time.getNano())));
        } else if (value instanceof long[] bins) {
            addBins(bins, cells);
        } else {
            cells.add(value);
        }
    }

    private void addBins(long[] bins, List<@Nullable Object> cells) {
        StringJoiner numbers = new StringJoiner(",", "{", "}");
        StringJoiner values = new StringJoiner(",", "{", "}");
        StringJoiner counts = new StringJoiner(",", "{", "}");
        for (int i = 0; i < bins.length; i += 2) {
            numbers.add(Long.toString(bins[i]));
            values.add(Double.toString(part.binValue((int) bins[i])));
            counts.add(Long.toString(bins[i + 1]));
        }
        cells.add(numbers.toString());
        cells.add(values.toString());
        cells.add(counts.toString());
    }

    /** How many columns of a result it takes. */
    int width() {
        return Math.min(2, columns.size());
    }

    /** From the columns that {@link PartSql} selects, which start at {@code at}. */
    @Nullable
    Object read(ResultSet row, int at) throws SQLException {
        return switch (part.type()) {
            case COUNT, MIN_LONG, MAX_LONG, MIN_DOUBLE, MAX_DOUBLE -> row.getObject(at);
            case SUM -> sumOf(row.getString(at));
            case FIRST, LAST, LATEST -> timedOf(row.getDouble(at), row.getString(at + 1));
            case HLL, STATE -> row.getBytes(at);
            case BINS -> binsOf(row.getArray(at), row.getArray(at + 1));
        };
    }

    private static @Nullable Object sumOf(@Nullable String text) {
        if (text == null) {
            return null;
        } else if (text.equals("Infinity")) {
            return Double.POSITIVE_INFINITY;
        }
        return text.length() <= DIGITS_OF_A_LONG && text.indexOf('.') < 0
                ? (Object) Long.valueOf(text)
                : new BigDecimal(text);
    }

    private static @Nullable Object timedOf(double value, @Nullable String nanos) {
        if (nanos == null) {
            return null;
        }
        BigDecimal time = new BigDecimal(nanos).movePointLeft(9);
        BigDecimal seconds = time.setScale(0, RoundingMode.FLOOR);
        long rest = time.subtract(seconds).movePointRight(9).longValue();
        return Map.entry(Instant.ofEpochSecond(seconds.longValueExact(), rest), value);
    }

    private static long @Nullable [] binsOf(@Nullable Array numbers, @Nullable Array counts) throws SQLException {
        if (numbers == null) {
            return null;
        }
        Integer[] bins = (Integer[]) numbers.getArray();
        Long[] events = (Long[]) requireNonNull(counts).getArray();
        long[] both = new long[2 * bins.length];
        for (int i = 0; i < bins.length; i++) {
            both[2 * i] = bins[i];
            both[2 * i + 1] = events[i];
        }
        return both;
    }
}
