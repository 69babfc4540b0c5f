package dev.upsum.store;

import dev.upsum.AnyAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.KeyColumn;
import dev.upsum.Snapshot;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a {@link Store}, or {@linkplain #of of an aggregator}, that meet all of some conditions. Each question reads them anew.
 * The overflow has no key or time, so
 * any condition leaves it out. Immutable and thread-safe.
 *
 * <p>Where the order of a custom aggregate's states matters, rows merge by their buckets, oldest first.
 *
 * @param <K> the type of the keys
 * @param <V> the result for one key
 */
public interface Selection<K, V> {
    /**
     * All the rows that an aggregator holds, so that one piece of code can question either it or a store. Each question looks at every key,
     * and copies the rows that are selected. What was drained is missing, unless it is retained. {@link #delete} is {@link
     * AnyAggregator#discard}, so it also takes the rows of a journal's undelivered batches, and counts each key once.
     *
     * @param keys names the columns
     * @throws IllegalArgumentException if the keys have time buckets, and the aggregator is no time series
     */
    static <K, V> Selection<K, V> of(AnyAggregator<K, V> aggregator, KeyCodec<K> keys) {
        if (aggregator.buckets().isEmpty() && keys.columns().stream().anyMatch(KeyColumn::isBucket)) {
            throw new IllegalArgumentException(
                    keys + " has time buckets, and the aggregator keeps none; make it with buildTimeSeries");
        }
        return new HeldRows<>(
                aggregator, keys, Criteria.all(keys, aggregator.buckets().orElse(null)));
    }

    /**
     * The rows of this selection that have a value in one of the key's columns.
     *
     * @param keyColumn a {@linkplain dev.upsum.KeyColumn#name name} such as that of a record's field; {@code key} for a plain key
     * @param value of the field's type; null finds the keys whose field is null
     * @throws IllegalArgumentException if there is no such column, or it cannot have the value, as {@code bucket} cannot have a time inside one
     */
    Selection<K, V> where(String keyColumn, @Nullable Object value);

    /**
     * The rows of this selection whose buckets start at or after {@code from}, and before {@code to}. {@link Instant#MIN} and {@link
     * Instant#MAX} leave a side open.
     *
     * @throws IllegalArgumentException if an edge cuts a bucket, or the range ends before it starts
     * @throws IllegalStateException if the keys have no time buckets
     */
    Selection<K, V> between(Instant from, Instant to);

    /** The result over all the rows. */
    V total();

    /** The rows. */
    Snapshot<K, V> snapshot();

    /**
     * The result over each bucket, by its start, in a map that cannot be changed. Buckets with no rows are left out, and so is the overflow.
     *
     * @throws IllegalStateException if the keys have no time buckets
     */
    NavigableMap<Instant, V> series();

    /** Gives each row but the overflow to an action, on this thread and in no particular order. It holds few in memory at once. */
    void forEach(BiConsumer<K, V> row);

    /**
     * Deletes the rows, and returns how many they were. The store remembers their batches, so no replay brings them back.
     *
     * @throws IllegalStateException if this selection has no condition
     */
    long delete();

    /**
     * The result over each group of rows that agree in some columns. The overflow stays as it is.
     *
     * @param columns a record whose fields have the names and types of some of the key's columns; the time is {@code Instant bucket}
     * @throws IllegalArgumentException if it has another field, or a primitive one where a row has null
     */
    <G extends Record> Snapshot<G, V> groupBy(Class<G> columns);
}
