package dev.upsum;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.codec.KeyForm;
import dev.upsum.internal.codec.RecordKeyForm;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.ListIterator;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Turns keys into bytes for the stored form, and into columns for a database. Distinct keys never share their bytes or
 * their column values, and both are the same in every JVM and release.
 *
 * <p>Immutable and thread-safe. Codecs for the same type are equal. A null key throws {@link NullPointerException}.
 *
 * @param <K> the type of the keys
 */
public final class KeyCodec<K> {
    private final KeyForm form;
    private final List<KeyColumn> columns;

    private KeyCodec(KeyForm form) {
        List<KeyColumn> found = new ArrayList<>();
        form.visitColumns(
                "",
                false,
                (name, type, nullable, bucket, enumType) ->
                        found.add(new KeyColumn(name, type, nullable, bucket, enumType)));
        this.form = form;
        this.columns = List.copyOf(found);
    }

    /** Any string, also one that is not valid Unicode. */
    public static KeyCodec<String> strings() {
        return new KeyCodec<>(KeyForm.Plain.STRING);
    }

    /** Any long. This is the codec for the snapshots of a {@code LongAggregator}. */
    public static KeyCodec<Long> longs() {
        return new KeyCodec<>(new KeyForm.Plain(KeyColumn.Type.LONG));
    }

    /** Any int. */
    public static KeyCodec<Integer> ints() {
        return new KeyCodec<>(new KeyForm.Plain(KeyColumn.Type.INT));
    }

    /** Any UUID. */
    public static KeyCodec<UUID> uuids() {
        return new KeyCodec<>(new KeyForm.Plain(KeyColumn.Type.UUID));
    }

    /**
     * A record whose fields are strings, longs, ints, booleans, UUIDs, {@code LocalDate}s, {@code Instant}s, enums or
     * records of these. Any field that is not primitive may be null. The record need not be public.
     *
     * <p>The names, types and order of the fields are part of the stored form; the name of the record is not. An enum
     * is stored as the name of its constant.
     *
     * @throws IllegalArgumentException if the record has no fields, has one of another type, or contains itself
     */
    public static <R extends Record> KeyCodec<R> ofRecord(Class<R> type) {
        return new KeyCodec<>(RecordKeyForm.of(type));
    }

    /**
     * The keys of a time series: the columns of {@code keys}, then one for the start of the bucket.
     *
     * @throws IllegalArgumentException if {@code keys} is bucketed already
     */
    public static <K> KeyCodec<Bucket<K>> bucketed(KeyCodec<K> keys) {
        if (keys.form instanceof KeyForm.Bucketed) {
            throw new IllegalArgumentException(
                    "a key has at most one time bucket, but " + keys + " has one already; use it as it is");
        }
        return new KeyCodec<>(new KeyForm.Bucketed(keys.form));
    }

    /**
     * The columns of a key, in order. A nested record has a boolean column under its own name, false where the record
     * is null, and then the columns of its fields.
     */
    public List<KeyColumn> columns() {
        return columns;
    }

    /** One value for each of {@link #columns()}, null or of the column's {@link KeyColumn.Type#valueClass() class}. */
    public List<@Nullable Object> toColumns(K key) {
        List<@Nullable Object> values = new ArrayList<>(columns.size());
        form.addValues(requireNonNull(key, "key"), values);
        return Collections.unmodifiableList(values);
    }

    /**
     * The key that has these column values.
     *
     * @throws IllegalArgumentException if no key has them
     */
    @SuppressWarnings("unchecked")
    public K fromColumns(List<? extends @Nullable Object> values) {
        if (values.size() != columns.size()) {
            throw new IllegalArgumentException("expected a value for each of " + columns + ", but got " + values);
        }
        for (int i = 0; i < columns.size(); i++) {
            requireFits(columns.get(i), values.get(i));
        }
        ListIterator<?> taken = values.listIterator();
        try {
            return (K) requireNonNull(form.takeValues(taken));
        } catch (KeyForm.UnknownConstant e) {
            throw new IllegalArgumentException(
                    "in the column " + columns.get(taken.previousIndex()).name() + ", " + e.getMessage(), e);
        }
    }

    private static void requireFits(KeyColumn column, @Nullable Object value) {
        Class<?> expected = column.type().valueClass();
        if (value == null ? !column.nullable() : !expected.isInstance(value)) {
            throw new IllegalArgumentException("the column " + column.name() + " takes a " + expected.getName()
                    + ", but got "
                    + (value == null ? "null" : "the " + value.getClass().getName() + " " + value));
        }
    }

    /** The bytes of one key, with no version or checksum. */
    public byte[] toBytes(K key) {
        ByteOutput out = new ByteOutput();
        write(key, out);
        return out.toByteArray();
    }

    /**
     * The key that has these bytes.
     *
     * @throws IllegalArgumentException if no key has them
     */
    public K fromBytes(byte[] bytes) {
        ByteInput in = new ByteInput(bytes);
        K key = read(in);
        in.requireEnd();
        return key;
    }

    void write(K key, ByteOutput out) {
        form.write(requireNonNull(key, "key"), out);
    }

    @SuppressWarnings("unchecked")
    K read(ByteInput in) {
        return (K) form.read(in);
    }

    KeyForm form() {
        return form;
    }

    String shape() {
        return form.shape();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyCodec<?> that && form.equals(that.form);
    }

    @Override
    public int hashCode() {
        return form.hashCode();
    }

    @Override
    public String toString() {
        return "KeyCodec[" + shape() + "]";
    }
}
