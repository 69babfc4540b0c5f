package dev.upsum.postgres;

import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.postgres.TotalsWriter.Delta;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.RandomAccess;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's rows in the order of their keys, column by column and with nulls last. Every writer locks rows in this order, so none
 * deadlock; it is also about the order of the index. No object is kept for a row's key.
 */
final class SortedDeltas<V> extends AbstractList<Delta<V>> implements RandomAccess {
    private static final int READ_AHEAD = 64;

    private final List<ResultState<V>> states;
    private final SortColumn[] columns;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private long fetched;

    <K> SortedDeltas(KeyColumns<K> keys, Snapshot<K, V> snapshot) {
        int rows = snapshot.size() + (snapshot.hasOverflow() ? 1 : 0);
        this.states = new ArrayList<>(rows);
        this.columns = keys.columns().stream()
                .map(column -> SortColumn.of(column.wire(), rows))
                .toArray(SortColumn[]::new);
        snapshot.states().forEach((key, state) -> append(keys.toRow(key), state));
        if (snapshot.hasOverflow()) {
            append(keys.overflow(), snapshot.overflowState());
        }
        int[] order = IntStream.range(0, rows).toArray();
        for (int column = columns.length - 1; column >= 0; column--) {
            order = columns[column].sort(order);
        }
        // In loops of their own, the cache misses of a new order overlap.
        for (SortColumn column : columns) {
            column.rearrange(order);
        }
        List<ResultState<V>> unsorted = List.copyOf(states);
        for (int place = 0; place < rows; place++) {
            states.set(place, unsorted.get(order[place]));
        }
    }

    private void append(RowKey key, ResultState<V> state) {
        for (int column = 0; column < columns.length; column++) {
            columns[column].set(states.size(), key.get(column));
        }
        states.add(state);
    }

    @Override
    public Delta<V> get(int row) {
        if (row % READ_AHEAD == 0) {
            for (int ahead = row; ahead < Math.min(size(), row + READ_AHEAD); ahead++) {
                fetched += states.get(ahead).count();
            }
        }
        @Nullable Object[] key = new Object[columns.length];
        Arrays.setAll(key, column -> columns[column].get(row));
        return new Delta<>(new RowKey(key), states.get(row));
    }

    @Override
    public int size() {
        return states.size();
    }
}
