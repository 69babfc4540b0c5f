package dev.upsum.store.internal;

import dev.upsum.KeyCodec;
import dev.upsum.KeyColumn;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Keys as text that people can read and no two share. This is the permanent format in docs/stores.md. Immutable. */
public final class KeyText<K> {
    public static final String SEPARATOR = "|";
    private static final String NULL = "%null";

    private final KeyCodec<K> codec;
    private final List<KeyColumn> fields;

    KeyText(KeyCodec<K> codec) {
        this.codec = codec;
        this.fields =
                codec.columns().stream().filter(column -> !column.isBucket()).toList();
    }

    public KeyCodec<K> codec() {
        return codec;
    }

    /** The columns but the bucket, which comes after them. */
    public List<KeyColumn> fields() {
        return fields;
    }

    public boolean isBucketed() {
        return fields.size() < codec.columns().size();
    }

    public RowId idOf(K key) {
        List<@Nullable Object> values = codec.toColumns(key);
        return new RowId(
                isBucketed() ? (Instant) values.get(fields.size()) : null, join(values.subList(0, fields.size())));
    }

    public static String join(List<@Nullable Object> values) {
        StringJoiner text = new StringJoiner(SEPARATOR);
        values.forEach(value -> text.add(textOf(value)));
        return text.toString();
    }

    public static List<String> split(String text) {
        return Arrays.asList(text.split("\\|", -1));
    }

    public static String textOf(@Nullable Object value) {
        return value == null ? NULL : Percent.escape(value.toString(), SEPARATOR);
    }

    public K keyOf(RowId id) {
        return codec.fromColumns(valuesOf(id));
    }

    /** One for each of the codec's columns. */
    public List<@Nullable Object> valuesOf(RowId id) {
        List<String> texts = split(id.text());
        if (texts.size() != fields.size()) {
            throw new IllegalArgumentException("the stored key " + id.text() + " does not have the fields " + fields);
        }
        List<@Nullable Object> values = new ArrayList<>(texts.size() + 1);
        for (int i = 0; i < texts.size(); i++) {
            values.add(valueOf(i, texts.get(i)));
        }
        if (isBucketed()) {
            values.add(id.bucket());
        }
        return values;
    }

    /** The row's values in these columns, or null for the overflow. */
    public @Nullable List<@Nullable Object> groupOf(RowId id, List<Integer> columns) {
        return id.equals(RowId.OVERFLOW)
                ? null
                : columns.stream().map(valuesOf(id)::get).toList();
    }

    public @Nullable Object valueOf(int field, String text) {
        if (text.equals(NULL)) {
            return null;
        }
        try {
            return switch (fields.get(field).type()) {
                case STRING -> Percent.unescape(text);
                case LONG -> Long.valueOf(text);
                case INT -> Integer.valueOf(text);
                case UUID -> UUID.fromString(text);
                case BOOLEAN -> Boolean.valueOf(text);
                case DATE -> LocalDate.parse(text);
                case INSTANT -> Instant.parse(text);
            };
        } catch (IllegalArgumentException | DateTimeException e) {
            throw new IllegalArgumentException(
                    "the field [" + fields.get(field) + "] cannot have the stored " + text, e);
        }
    }
}
