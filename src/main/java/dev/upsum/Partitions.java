package dev.upsum;

import dev.upsum.internal.table.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** {@link Snapshot#partition}. The hash is part of the stored form: other JVMs and releases must agree with it. */
final class Partitions {
    private static final int MOST = 1 << 20;

    private Partitions() {}

    static <K, V> List<Snapshot<K, V>> of(Snapshot<K, V> whole, int n, KeyCodec<K> codec) {
        if (n < 1 || n > MOST) {
            throw new IllegalArgumentException("the number of partitions must be from 1 to " + MOST + ", but was " + n
                    + "; pass the number of receivers");
        }
        KeyHasher<K> hasher = KeyHasher.stable(Objects.requireNonNull(codec, "keys"));
        Row noOverflow = whole.algebra.format.newRow();
        List<Snapshot<K, V>> parts = new ArrayList<>(n);
        List<List<K>> keys = lists(n);
        List<List<Row>> states = lists(n);
        for (int i = 0; i < whole.size(); i++) {
            int part = (int) Long.remainderUnsigned(hasher.hash(whole.keys.get(i)), n);
            keys.get(part).add(whole.keys.get(i));
            states.get(part).add(whole.states.get(i));
        }
        for (int part = 0; part < n; part++) {
            Row overflow = part == 0 ? whole.overflowState : noOverflow;
            parts.add(new Snapshot<>(whole.algebra, keys.get(part), states.get(part), overflow, whole.buckets));
        }
        return List.copyOf(parts);
    }

    private static <T> List<List<T>> lists(int n) {
        List<List<T>> lists = new ArrayList<>(n);
        while (lists.size() < n) {
            lists.add(new ArrayList<>());
        }
        return lists;
    }
}
