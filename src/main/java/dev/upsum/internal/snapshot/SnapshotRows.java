package dev.upsum.internal.snapshot;

import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * What a snapshot holds. The states are shared between snapshots, so nobody may change them.
 *
 * @param keys distinct, and in step with the states
 * @param states each with events
 */
public record SnapshotRows<K>(List<K> keys, List<Row> states, Row overflow) {
    public static <K> SnapshotRows<K> empty(RowFormat format) {
        return new SnapshotRows<>(List.of(), List.of(), format.newRow());
    }

    /** All states in order, and then the overflow. */
    public Row total(RowFormat format) {
        Row total = format.newRow();
        if (states instanceof RowCollector.States flat) {
            flat.mergeInto(total);
        } else {
            states.forEach(state -> format.merge(total, state));
        }
        format.merge(total, overflow);
        return total;
    }

    /** The keys that pass a test, and another overflow. */
    public SnapshotRows<K> filter(Predicate<? super K> keeps, Row withOverflow) {
        List<K> keptKeys = new ArrayList<>();
        List<Row> keptStates = new ArrayList<>();
        for (int i = 0; i < keys.size(); i++) {
            K key = keys.get(i);
            if (keeps.test(key)) {
                keptKeys.add(key);
                keptStates.add(states.get(i));
            }
        }
        return new SnapshotRows<>(keptKeys, keptStates, withOverflow);
    }

    public boolean hasEvents() {
        return !keys.isEmpty() || overflow.count() > 0;
    }
}
