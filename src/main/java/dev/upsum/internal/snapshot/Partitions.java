package dev.upsum.internal.snapshot;

import dev.upsum.internal.codec.KeyHasher;
import dev.upsum.internal.table.Row;
import java.util.ArrayList;
import java.util.List;

/** Splits a snapshot's keys by a hash. The hash is part of the stored form: other JVMs and releases must agree with it. */
public final class Partitions {
    private static final int MOST = 1 << 20;

    private Partitions() {}

    public static <K> List<SnapshotRows<K>> of(SnapshotRows<K> whole, int n, KeyHasher<K> hasher, Row noOverflow) {

        if (n < 1 || n > MOST) {
            throw new IllegalArgumentException("the number of partitions must be from 1 to " + MOST + ", but was " + n
                    + "; pass the number of receivers");
        }
        List<SnapshotRows<K>> parts = new ArrayList<>(n);

        List<List<K>> keys = lists(n);
        List<List<Row>> states = lists(n);
        for (int i = 0; i < whole.keys().size(); i++) {
            int part = (int) Long.remainderUnsigned(hasher.hash(whole.keys().get(i)), n);
            keys.get(part).add(whole.keys().get(i));
            states.get(part).add(whole.states().get(i));
        }
        for (int part = 0; part < n; part++) {
            Row overflow = part == 0 ? whole.overflow() : noOverflow;
            parts.add(new SnapshotRows<>(keys.get(part), states.get(part), overflow));
        }
        return parts;
    }

    private static <T> List<List<T>> lists(int n) {
        List<List<T>> lists = new ArrayList<>(n);
        while (lists.size() < n) {
            lists.add(new ArrayList<>());
        }
        return lists;
    }
}
