package dev.upsum.store.internal;

import static java.util.stream.Collectors.joining;

import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.agkn.hll.HLL;
import org.jspecify.annotations.Nullable;

/** A row's parts as {@code name=value}, with spaces between. This is the permanent format in docs/stores.md. Immutable. */
public final class RowText<V> {
    /** The text of a row that is not stored. */
    public static final String ABSENT = "";

    private static final int DIGITS_OF_A_LONG = 18;

    private final ResultParts<V> parts;
    private final List<String> names;
    private final Set<String> known;

    RowText(ResultParts<V> parts) {
        this.parts = parts;
        this.names = parts.list().stream().map(RowText::nameOf).toList();
        this.known = Set.copyOf(names);
    }

    public static String nameOf(ResultPart part) {
        return part.measure()
                // The number of events has that name.
                .map(measure -> measure.equals("count") ? "%63ount" : Percent.escape(measure, " =."))
                .map(measure -> part.name().isEmpty() ? measure : measure + "." + part.name())
                .orElse(part.name());
    }

    /** A value for each part, which is null where the row lacks it. */
    public List<@Nullable Object> read(String row) {
        Map<String, String> stored = entriesOf(row);
        List<@Nullable Object> values = new ArrayList<>(names.size());
        for (int i = 0; i < names.size(); i++) {
            values.add(valueOf(i, stored.get(names.get(i))));
        }
        return values;
    }

    /** Whether the row has no parts beyond these. */
    public boolean knowsAllOf(String row) {
        return known.containsAll(entriesOf(row).keySet());
    }

    /** The row with these later events. Parts that it has beyond these stay as they are. */
    public String add(String row, StoreLayout.Delta<V> later) {
        try {
            return merged(row, later.state());
        } catch (RuntimeException e) {
            RowId id = later.id();
            throw new IllegalArgumentException(
                    "what is stored for the key " + id.text() + (id.bucket() == null ? "" : " at " + id.bucket())
                            + " does not merge with this batch; delete the row, or discard the key from the flusher: "
                            + e.getMessage(),
                    e);
        }
    }

    private String merged(String row, ResultState<V> later) {
        Map<String, String> stored = entriesOf(row);
        List<@Nullable Object> values = parts.split(later);
        for (int i = 0; i < names.size(); i++) {
            Object merged = parts.list().get(i).merge(valueOf(i, stored.get(names.get(i))), values.get(i));
            if (merged != null) {
                stored.put(names.get(i), textOf(merged));
            }
        }
        StringJoiner text = new StringJoiner(" ");
        stored.forEach((name, value) -> text.add(name + "=" + value));
        return text.toString();
    }

    private static Map<String, String> entriesOf(String row) {
        Map<String, String> entries = new LinkedHashMap<>();
        if (!row.equals(ABSENT)) {
            for (String entry : row.split(" ", -1)) {
                int equals = entry.indexOf('=');
                if (equals < 0) {
                    throw new IllegalArgumentException("a stored row is damaged: \"" + entry + "\" is no name=value");
                }
                entries.put(entry.substring(0, equals), entry.substring(equals + 1));
            }
        }
        return entries;
    }

    private static String textOf(Object value) {
        if (value instanceof BigDecimal decimal) {
            return decimal.toPlainString();
        } else if (value instanceof Map.Entry<?, ?> timed) {
            return timed.getValue() + "@" + timed.getKey();
        } else if (value instanceof byte[] bytes) {
            return Base64.getEncoder().withoutPadding().encodeToString(bytes);
        } else if (value instanceof long[] bins) {
            return LongStream.of(bins).mapToObj(Long::toString).collect(joining(","));
        }
        return value.toString();
    }

    private @Nullable Object valueOf(int part, @Nullable String text) {
        try {
            return text == null ? null : parse(parts.list().get(part).type(), text);
        } catch (IllegalArgumentException | DateTimeException | IndexOutOfBoundsException e) {
            throw new IllegalArgumentException("a stored row is damaged: " + names.get(part) + " cannot be " + text, e);
        }
    }

    public static Object parse(ResultPart.Type type, String text) {
        return switch (type) {
            case COUNT, MIN_LONG, MAX_LONG -> Long.valueOf(text);
            case SUM -> sumOf(text);
            case MIN_DOUBLE, MAX_DOUBLE -> Double.valueOf(text);
            case FIRST, LAST, LATEST ->
                Map.entry(
                        Instant.parse(text.substring(text.indexOf('@') + 1)),
                        Double.valueOf(text.substring(0, text.indexOf('@'))));
            case HLL, STATE -> Base64.getDecoder().decode(text);
            case BINS ->
                text.isEmpty()
                        ? new long[0]
                        : Stream.of(text.split(",", -1))
                                .mapToLong(Long::parseLong)
                                .toArray();
        };
    }

    private static Object sumOf(String text) {
        if (text.equals("Infinity")) {
            return Double.POSITIVE_INFINITY;
        }
        return text.length() <= DIGITS_OF_A_LONG && text.indexOf('.') < 0
                ? (Object) Long.valueOf(text)
                : new BigDecimal(text);
    }
}
