package dev.upsum.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.upsum.ResultPart;
import dev.upsum.store.internal.RowText;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import net.agkn.hll.HLL;
import org.jspecify.annotations.Nullable;

/**
 * One part of a result in ClickHouse's own types, and how SQL merges it. A column's default is the value of no events. All of this is the
 * permanent format in docs/clickhouse.md.
 *
 * @param exactMerge an aggregate that gives the part of rows which {@link #holds} it; null if only Java can merge it
 */
record PartColumns(
        ResultPart part,
        List<Column> columns,
        List<ViewColumn> shown,
        @Nullable String exactMerge) {
    private static final Pattern DECIMAL = Pattern.compile("sumDecimal\\((\\d+)\\)");

    /** Below this, the server's sum of billions of rows cannot wrap around, which it would do in silence. */
    private static final int SAFE_DIGITS = 28;

    static PartColumns of(ResultPart part, int place) {
        // Named by a hash, so that every instance agrees on it, and any name of a measure will do.
        String own = "upsum_"
                + UUID.nameUUIDFromBytes(RowText.nameOf(part).getBytes(UTF_8))
                        .toString()
                        .replace("-", "");
        String name = part.measure()
                .map(measure -> part.name().isEmpty() ? measure : measure + "_" + part.name())
                .orElse(part.name());
        return switch (part.type()) {
            case COUNT ->
                single(
                        part,
                        name,
                        "sum",
                        new Column(own, "Int64", place, (value, out) -> out.int64(value == null ? 0 : (Long) value)));
            case SUM -> sum(part, name, own, place);
            case MIN_LONG -> single(part, name, "min", wholeOrNull(own, place));
            case MAX_LONG -> single(part, name, "max", wholeOrNull(own, place));
            case MIN_DOUBLE -> single(part, name, "min", floatOrNull(own, place, value -> (Double) value));
            case MAX_DOUBLE -> single(part, name, "max", floatOrNull(own, place, value -> (Double) value));
            case FIRST -> timed(part, name, "argMin", own, place);
            case LAST, LATEST -> timed(part, name, "argMax", own, place);
            case BINS -> bins(part, part.measure().map(measure -> measure + "_").orElse(""), own, place);
            case HLL, STATE -> new PartColumns(part, List.of(), List.of(), null);
        };
    }

    private static PartColumns single(ResultPart part, String name, String function, Column column) {
        String merge = function + "(" + column.name() + ")";
        return new PartColumns(part, List.of(column), List.of(new ViewColumn(name, merge)), merge);
    }

    private static Column wholeOrNull(String name, int place) {
        return new Column(name, "Nullable(Int64)", place, (value, out) -> out.nullable((Long) value, out::int64));
    }

    private static Column floatOrNull(String name, int place, ToDoubleFunction<Object> number) {
        return new Column(
                name,
                "Nullable(Float64)",
                place,
                (value, out) -> out.nullable(value, own -> out.float64(number.applyAsDouble(own))));
    }

    private static PartColumns sum(ResultPart part, String name, String own, int place) {
        int scale = scaleOf(part);
        Column exact = new Column(own, "Decimal(38, " + scale + ")", place, (value, out) -> {
            BigInteger unscaled = unscaled(value, scale);
            out.decimal(unscaled == null ? BigInteger.ZERO : unscaled);
        });
        if (part.name().isEmpty()) {
            return single(part, name, "sum", exact);
        }
        // A summary's values may be any doubles, and no decimal type holds those.
        Column near = new Column(
                own + "_float",
                "Float64",
                place,
                (value, out) -> out.float64(value == null ? 0 : ((Number) value).doubleValue()));
        ViewColumn rounded = new ViewColumn(name, "sum(" + near.name() + ")");
        return part.name().equals("sum")
                ? new PartColumns(
                        part,
                        List.of(near, exact),
                        List.of(rounded, new ViewColumn(name + "_whole", "sum(" + own + ")")),
                        "sum(" + own + ")")
                : new PartColumns(part, List.of(near), List.of(rounded), null);
    }

    private static int scaleOf(ResultPart part) {
        Matcher decimal = DECIMAL.matcher(part.kind());
        return part.name().isEmpty() && decimal.matches() ? Integer.parseInt(decimal.group(1)) : 0;
    }

    /** Null if the sum has more places. */
    private static @Nullable BigInteger unscaled(@Nullable Object sum, int scale) {
        BigDecimal decimal =
                sum instanceof BigDecimal own ? own : BigDecimal.valueOf(sum == null ? 0 : ((Number) sum).longValue());
        return decimal.scale() > scale ? null : decimal.setScale(scale).unscaledValue();
    }

    /** Whether {@link #exactMerge} would be right for a row with this value. */
    boolean holds(@Nullable Object value) {
        if (exactMerge == null || part.type() != ResultPart.Type.SUM) {
            return true;
        }
        BigInteger unscaled = unscaled(value, scaleOf(part));
        return unscaled != null && new BigDecimal(unscaled).precision() <= SAFE_DIGITS;
    }

    private static PartColumns timed(ResultPart part, String name, String function, String own, int place) {
        Column value = floatOrNull(own, place, timed -> (Double) ((Map.Entry<?, ?>) timed).getValue());
        Column seconds = timeField(own + "_seconds", place, Instant::getEpochSecond);
        Column nanos = timeField(own + "_nanos", place, Instant::getNano);
        String merge = "%s(%s, (%s, %s, ifNull(%2$s, 0)))".formatted(function, own, seconds.name(), nanos.name());
        return new PartColumns(part, List.of(value, seconds, nanos), List.of(new ViewColumn(name, merge)), null);
    }

    private static Column timeField(String name, int place, ToLongFunction<Instant> field) {
        return new Column(
                name,
                "Int64",
                place,
                (value, out) ->
                        out.int64(value == null ? 0 : field.applyAsLong((Instant) ((Map.Entry<?, ?>) value).getKey())));
    }

    private static PartColumns bins(ResultPart part, String prefix, String own, int place) {
        Column values = perBin(own, "Float64", place, 0, (bin, out) -> out.float64(part.binValue(bin.intValue())));
        Column counts = perBin(own + "_counts", "UInt64", place, 1, (count, out) -> out.int64(count));
        String merge = "tupleElement(sumMap(" + own + ", " + counts.name() + "), %d)";
        return new PartColumns(
                part,
                List.of(values, counts),
                List.of(
                        new ViewColumn(prefix + "bin_values", merge.formatted(1)),
                        new ViewColumn(prefix + "bin_counts", merge.formatted(2))),
                null);
    }

    private static Column perBin(String name, String type, int place, int offset, BiConsumer<Long, RowBinary> write) {
        return new Column(name, "Array(" + type + ")", place, (value, out) -> {
            long[] bins = value == null ? new long[0] : (long[]) value;
            out.length(bins.length / 2);
            for (int i = offset; i < bins.length; i += 2) {
                write.accept(bins[i], out);
            }
        });
    }
}
