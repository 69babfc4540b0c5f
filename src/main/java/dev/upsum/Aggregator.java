package dev.upsum;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.EventRules;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.table.TableSettings;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Summary} for each key. Every method is safe to call from any thread, and no event is lost or counted
 * twice, whatever grows, stripes or drains meanwhile. It starts no thread and needs no closing.
 *
 * <p>An offer on a known key allocates nothing, except while a sketch grows or a thread turns busy. Hot keys are striped
 * without being asked for. For keys that are longs, {@link LongAggregator} is faster and smaller.
 *
 * @param <K> any type whose {@code equals} and {@code hashCode} do not change
 */
public final class Aggregator<K> implements AnyAggregator<K, Summary>, Recorder<K>, Drainable<K, Summary> {
    final Core<K, Summary> core;
    final SummaryIntake intake;

    Aggregator(Statistics statistics, Options options) {
        EventRules rules = statistics.rules(options);
        this.core = new Core<>(new Engine<>(statistics.type, new KeyType.Any<K>(), options, rules), null);
        this.intake = new SummaryIntake(core.engine(), rules);
    }

    /** Starts building an aggregator of any kind. */
    public static AggregatorBuilder builder() {
        return new AggregatorBuilder();
    }

    @Override
    public void offer(K key, long value) {
        intake.offer(TableSettings.wordOf(key), key, value, false, 0, SummaryIntake.NOW, 0);
    }

    @Override
    public void offer(K key, double value) {
        intake.offer(TableSettings.wordOf(key), key, value, false, 0, SummaryIntake.NOW, 0);
    }

    @Override
    public void increment(K key) {
        offer(key, 1L);
    }

    @Override
    public void offerWithId(K key, double value, long id) {
        intake.offer(TableSettings.wordOf(key), key, value, true, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    @Override
    public void offerWithId(K key, long value, long id) {
        intake.offer(TableSettings.wordOf(key), key, value, true, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    @Override
    public void offerWithId(K key, double value, @Nullable CharSequence id) {
        intake.offer(TableSettings.wordOf(key), key, value, id != null, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    @Override
    public void offerWithId(K key, long value, @Nullable CharSequence id) {
        intake.offer(TableSettings.wordOf(key), key, value, id != null, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    /**
     * Offers {@code values[i]} under {@code keys[i]}, for each index in {@code [from, to)}. If any of them would make
     * {@link #offer(Object, double)} throw, this throws the same and records none. Readers may see part of the batch
     * before it returns. Part of it may also stay if heap or stack runs out, or if {@code equals} or {@code compareTo}
     * throws for only some pairs of keys that share a hash code.
     *
     * @throws IndexOutOfBoundsException if the range is not in both arrays
     */
    public void offerAll(K[] keys, double[] values, int from, int to) {
        intake.offerAll(keys, values, from, to);
    }

    /**
     * The key's statistics, with a count of zero if it is absent.
     *
     * @throws NullPointerException if the key is null
     */
    public Summary get(K key) {
        return core.engine().read(TableSettings.wordOf(key), key, 0);
    }

    /**
     * Takes the key out, and returns what {@link #get} would have. No drain gets its events.
     *
     * @throws NullPointerException if the key is null
     */
    public Summary remove(K key) {
        return core.engine().remove(TableSettings.wordOf(key), key);
    }

    /**
     * What {@link Snapshot#top} would give for a snapshot taken now, with no copy of the table. Writers wait for no more than the copy of a
     * few rows, and the score runs with no lock held. It may run more than once for a key. Ties between keys that have no order may fall
     * otherwise.
     *
     * @throws IllegalArgumentException if {@code n} is negative
     */
    public List<Map.Entry<K, Summary>> top(int n, ToDoubleFunction<? super Summary> score) {
        return core.top(n, score);
    }
}
