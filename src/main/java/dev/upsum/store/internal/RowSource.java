package dev.upsum.store.internal;

import dev.upsum.ResultState;
import dev.upsum.store.Criteria;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What a {@link MergingSelection} needs of a store. */
public interface RowSource<K, V> {
    /** Gives each selected row once, the overflow among them, oldest bucket first. */
    void forEachRow(Criteria<K> criteria, BiConsumer<RowId, ResultState<V>> action);

    /**
     * Gives the parts of the selected rows, oldest bucket first if that matters, with their values in these columns of the key, or null for the overflow.
     * The server may have merged rows that agree in those.
     */
    void forEachShare(
            Criteria<K> criteria,
            List<Integer> columns,
            BiConsumer<@Nullable List<@Nullable Object>, List<@Nullable Object>> action);

    long delete(Criteria<K> criteria);
}
