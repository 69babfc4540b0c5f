package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.upsum.internal.codec.KeyHasher;
import dev.upsum.internal.snapshot.Grouping;
import dev.upsum.internal.snapshot.Partitions;
import dev.upsum.internal.snapshot.Ranking;
import dev.upsum.internal.snapshot.SnapshotMap;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import java.time.temporal.Temporal;
import java.util.AbstractList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * The partial state of each key, and of the events that were folded without a key. Immutable and thread-safe.
 *
 * <p>A snapshot of a custom aggregate keeps the states, and runs the aggregate's functions when a result is read; what
 * they throw comes out of that read.
 *
 * <p>Jackson writes it as {@code {"rows": [{"key": ..., "value": ...}], "overflow": ...}}, with null for no overflow.
 *
 * @param <K> the key
 * @param <V> the result for one key
 */
public final class Snapshot<K, V> {
    final StateType<V> type;
    final SnapshotRows<K> rows;

    /** See {@link BucketLabels}. */
    final @Nullable String buckets;

    private final SnapshotMap<K, V> indexed;
    private final Map<K, V> map;

    Snapshot(StateType<V> type, SnapshotRows<K> rows, @Nullable String buckets) {
        this.type = type;
        this.rows = rows;
        this.buckets = buckets;
        this.indexed = new SnapshotMap<>(type, rows);
        this.map = Collections.unmodifiableMap(indexed);
    }

    /**
     * A snapshot of summaries from elsewhere, such as a database. Keys with no events are left out.
     *
     * @param overflow the events with no key; {@link Statistics#empty} if there are none
     * @throws IllegalArgumentException if the summaries do not all keep the same statistics
     */
    public static <K> Snapshot<K, Summary> of(Map<K, Summary> summaries, Summary overflow) {
        StateType<Summary> type = overflow.statistics.type;
        Grouping<K> all = new Grouping<>(type.format);
        summaries.forEach((key, summary) -> {
            type.requireMatch(summary.statistics.type);
            all.add(key, summary.state());
        });
        return new Snapshot<>(type, all.toRows(overflow.state()), null);
    }

    /**
     * For authors of stores: as {@link #of}, for the states of any result. Those of equal keys are combined in their order.
     *
     * @param buckets what each state covers, or null if that is not known. With them, a series or a table of finer ones refuses the
     *     snapshot, and it can be {@linkplain TimeBuckets#regroup regrouped}.
     * @throws IllegalArgumentException if the states were not all made with the same settings
     */
    public static <K, V> Snapshot<K, V> ofStates(
            Iterable<Map.Entry<K, ResultState<V>>> states, ResultState<V> overflow, @Nullable TimeBuckets buckets) {
        Grouping<K> all = new Grouping<>(overflow.type.format);
        for (Map.Entry<K, ResultState<V>> each : states) {
            overflow.type.requireMatch(each.getValue().type);
            all.add(each.getKey(), each.getValue().row);
        }
        return new Snapshot<>(
                overflow.type, all.toRows(overflow.row), buckets == null ? null : BucketLabels.unmoved(buckets));
    }

    /** For authors of stores: as {@link #asMap}, with the state behind each result. */
    public Map<K, ResultState<V>> states() {
        return Collections.unmodifiableMap(indexed.viewedAs(row -> new ResultState<>(type, row)));
    }

    /** For authors of stores: the state behind the {@link #overflow}. */
    public ResultState<V> overflowState() {
        return new ResultState<>(type, rows.overflow());
    }

    /** An unmodifiable view, in no particular order. It leaves out the {@link #overflow}. */
    public Map<K, V> asMap() {
        return map;
    }

    /** The number of keys. */
    public int size() {
        return rows.keys().size();
    }

    /** The result over all keys, in the order of {@link #asMap}, and then the overflow. */
    public V total() {
        return type.finish(rows.total(type.format));
    }

    /** The result over the events that {@link WhenFull#FOLD} kept without their keys. */
    public V overflow() {
        return type.finish(rows.overflow());
    }

    /** Whether any event is in the {@link #overflow}. */
    public boolean hasOverflow() {
        return rows.overflow().count() > 0;
    }

    /**
     * The {@code n} keys with the highest scores, highest first and NaN last. Ties go by ascending key if all keys are of one {@link
     * Comparable} class, and otherwise in an order that is the same at each call.
     *
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public List<Map.Entry<K, V>> top(int n, ToDoubleFunction<? super V> score) {
        Ranking<K> ranking = new Ranking<>(n);
        for (int i = 0; i < size(); i++) {
            double scored = score.applyAsDouble(type.finish(rows.states().get(i)));
            if (!ranking.rulesOut(scored) && ranking.takes(scored, rows.keys().get(i))) {
                ranking.add(scored, rows.keys().get(i), rows.states().get(i));
            }
        }
        return ranking.finish(type);
    }

    /** The keys that pass a test, in the same buckets. The overflow has no key, and so is left out. */
    public Snapshot<K, V> filter(Predicate<? super K> keeps) {
        Objects.requireNonNull(keeps, "keeps");
        return new Snapshot<>(type, rows.filter(keeps, type.format.newRow()), buckets);
    }

    /**
     * The events of both, key by key, with this snapshot's first.
     *
     * @throws IllegalArgumentException if the two were made with different settings
     */
    public Snapshot<K, V> combine(Snapshot<K, V> other) {
        type.requireMatch(other.type);
        String label = BucketLabels.combined(this, other);
        Grouping<K> both = new Grouping<>(type.format);
        addTo(both, Function.identity());
        other.addTo(both, Function.identity());
        Row overflow = type.format.copy(rows.overflow());
        type.format.merge(overflow, other.rows.overflow());
        return new Snapshot<>(type, both.toRows(overflow), label);
    }

    /**
     * Combines the keys that {@code group} maps to the same value. The overflow stays as it is. If {@link Bucket}s map
     * to buckets, the result remembers their length, and is refused by a series or a table of finer ones, unless a start was moved to a
     * time inside a bucket. For coarser buckets, use {@link TimeBuckets#regroup}.
     *
     * @throws NullPointerException if {@code group} returns null
     */
    public <G> Snapshot<G, V> rollUp(Function<? super K, ? extends G> group) {
        Grouping<G> groups = new Grouping<>(type.format);
        BucketLabels.RollUp moves = new BucketLabels.RollUp(buckets);
        addTo(groups, key -> moves.noting(key, group.apply(key)));
        return new Snapshot<>(type, groups.toRows(rows.overflow()), groups.keysAreBuckets() ? moves.label() : null);
    }

    /**
     * Splits the keys into {@code n} snapshots by a hash of their bytes, so that a key has the same position in every
     * JVM and release. The overflow goes to the first.
     *
     * @throws IllegalArgumentException unless {@code n} is from 1 to 1,048,576
     */
    public List<Snapshot<K, V>> partition(int n, KeyCodec<K> keys) {
        KeyHasher<K> hasher =
                KeyHasher.stable(Objects.requireNonNull(keys, "keys").form());
        return Partitions.of(rows, n, hasher, type.format.newRow()).stream()
                .map(part -> new Snapshot<>(type, part, buckets))
                .toList();
    }

    private <G> void addTo(Grouping<G> groups, Function<? super K, ? extends G> group) {
        for (int i = 0; i < rows.keys().size(); i++) {
            groups.add(group.apply(rows.keys().get(i)), rows.states().get(i));
        }
    }

    @JsonValue
    Map<String, @Nullable Object> toJson() {
        // Made as they are written, so that a large snapshot is never all objects at once.
        List<Object> each = new AbstractList<>() {
            @Override
            public Object get(int i) {
                Object value = Totals.unwrapped(type.finish(rows.states().get(i)));
                return pair("key", plainKey(rows.keys().get(i)), "value", value);
            }

            @Override
            public int size() {
                return rows.keys().size();
            }
        };
        return pair("rows", each, "overflow", hasOverflow() ? Totals.unwrapped(overflow()) : null);
    }

    /** Jackson 2 needs a module for times. */
    private static Object plainKey(Object key) {
        if (key instanceof Bucket<?> bucket) {
            return pair("key", plainKey(bucket.key()), "start", plainKey(bucket.start()));
        }
        return key instanceof Temporal ? key.toString() : key;
    }

    private static Map<String, @Nullable Object> pair(String first, Object one, String second, @Nullable Object other) {
        Map<String, @Nullable Object> pair = new LinkedHashMap<>();
        pair.put(first, one);
        pair.put(second, other);
        return pair;
    }

    /** Equal snapshots have equal results for the same keys, and for the overflow. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Snapshot<?, ?> that
                && map.equals(that.map)
                && Objects.equals(overflow(), that.overflow());
    }

    @Override
    public int hashCode() {
        return map.hashCode();
    }

    @Override
    public String toString() {
        return "Snapshot[" + size() + " keys, " + rows.overflow().count() + " events in overflow]";
    }
}
