package dev.upsum.postgres;

import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.postgres.TotalsWriter.Delta;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's rows in the order of their keys, column by column and with nulls last. Every writer locks rows in this order, so none
 * deadlock; it is also about the order of the index.
 *
 * <p>A column has few values beside the number of rows, so only those are compared, and the rows are sorted by counting. No object is kept
 * for a row's key.
 */
final class SortedDeltas<V> extends AbstractList<Delta<V>> implements RandomAccess {
    private static final int READ_AHEAD = 64;

    private final List<ResultState<V>> states;
    private final Codes[] columns;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private long fetched;

    <K> SortedDeltas(KeyColumns<K> keys, Snapshot<K, V> snapshot) {
        int rows = snapshot.size() + (snapshot.hasOverflow() ? 1 : 0);
        this.states = new ArrayList<>(rows);
        this.columns = new Codes[keys.columns().size()];
        Arrays.setAll(columns, i -> new Codes(rows));
        snapshot.states().forEach((key, state) -> append(keys.toRow(key), state));
        if (snapshot.hasOverflow()) {
            append(keys.overflow(), snapshot.overflowState());
        }
        int[] order = IntStream.range(0, rows).toArray();
        for (int column = columns.length - 1; column >= 0; column--) {
            order = columns[column].sortStably(order);
        }
        // In loops of their own, the cache misses of a new order overlap.
        for (Codes column : columns) {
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
        Arrays.setAll(key, column -> columns[column].valueOf(row));
        return new Delta<>(new RowKey(key), states.get(row));
    }

    @Override
    public int size() {
        return states.size();
    }

    /** One column: its distinct values, and which of them each row has. */
    private static final class Codes {
        private final Map<@Nullable Object, Value> byValue = new HashMap<>();
        private final Value[] ofRow;

        private static final class Value {
            final @Nullable Object value;

            /** Orders as the values do, with ties. It spares most comparisons of numbers a cache miss. */
            final long prefix;

            /** How many rows have it, and during the sort where the next of them goes. */
            int rows;

            Value(@Nullable Object value) {
                this.value = value;
                this.prefix = value instanceof Number number ? number.longValue() : Long.MAX_VALUE;
            }
        }

        Codes(int rows) {
            ofRow = new Value[rows];
        }

        void set(int row, @Nullable Object value) {
            ofRow[row] = byValue.computeIfAbsent(value, Value::new);
            ofRow[row].rows++;
        }

        @Nullable
        Object valueOf(int row) {
            return ofRow[row].value;
        }

        void rearrange(int[] order) {
            Value[] unsorted = ofRow.clone();
            for (int place = 0; place < order.length; place++) {
                ofRow[place] = unsorted[order[place]];
            }
        }

        int[] sortStably(int[] order) {
            List<Value> sorted = new ArrayList<>(byValue.values());
            byValue.clear();
            sorted.sort((left, right) -> left.prefix != right.prefix
                    ? Long.compare(left.prefix, right.prefix)
                    : RowKey.BY_VALUE.compare(left.value, right.value));
            int place = 0;
            for (Value value : sorted) {
                int rows = value.rows;
                value.rows = place;
                place += rows;
            }
            int[] next = new int[order.length];
            for (int row : order) {
                next[ofRow[row].rows++] = row;
            }
            return next;
        }
    }
}
