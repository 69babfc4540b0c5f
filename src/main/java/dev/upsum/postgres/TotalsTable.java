package dev.upsum.postgres;

import dev.upsum.KeyCodec;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A table that has been opened, with the bookkeeping and the buckets that its comment names. */
record TotalsTable<K, V>(TableSpec<K, V> spec, Bookkeeping bookkeeping, ValueColumns<V> values) {
    /** No field of a record has a space in its name. */
    static final String ROW_ID = "row id";

    private static final String MEND_IT = "; correct or delete that row";

    /** The fault is one row's, so others can be read. */
    static final class UnreadableRow extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        UnreadableRow(String message, Throwable cause) {
            super(message, cause);
        }
    }

    KeyColumns<K> keys() {
        return spec.keys();
    }

    String qualified() {
        return bookkeeping.schema().qualify(bookkeeping.target());
    }

    K toKey(RowKey row) {
        return naming(
                "; or UPDATE such rows to a key that exists today",
                () -> keys().codec().fromColumns(keys().valuesOf(row)));
    }

    /** The key of the group that is made of these fields. */
    <G> G toGroup(RowKey row, List<Integer> fields, KeyCodec<G> group) {
        List<@Nullable Object> all = keys().valuesOf(row);
        List<@Nullable Object> own = new ArrayList<>();
        fields.forEach(field -> own.add(all.get(field)));
        return naming("; give the group's field a type that takes it", () -> group.fromColumns(own));
    }

    ResultState<V> toState(List<@Nullable Object> parts) {
        return naming(MEND_IT, () -> values.parts().join(parts));
    }

    void merge(ResultParts<V>.Merger merger, List<@Nullable Object> parts) {
        Object unused = naming(MEND_IT, () -> {
            merger.add(parts);
            return merger;
        });
    }

    ResultState<V> toState(ResultParts<V>.Merger merger) {
        return naming(MEND_IT, merger::join);
    }

    private <T> T naming(String remedy, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (IllegalArgumentException e) {
            throw new UnreadableRow("cannot read a row of " + qualified() + ": " + e.getMessage() + remedy, e);
        }
    }
}
