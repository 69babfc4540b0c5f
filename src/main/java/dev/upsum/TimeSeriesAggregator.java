package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.EventRules;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.table.TableSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.NavigableMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Summary} for each key and time bucket, and answers over ranges of time. Its own offers are timed by the
 * clock, and those of {@link #at} by the caller, in any order. Every method is safe to call from any thread.
 *
 * <p>Ranges are half-open, and hold a bucket when they hold its start, so adjacent ranges never share an event. With
 * {@link AggregatorBuilder#exactQuantiles} they hold an event when they hold its own time, to the millisecond. A method
 * that takes a range throws {@link IllegalArgumentException} if it ends before it starts, and one that takes a key
 * throws {@link NullPointerException} if that is null.
 *
 * @param <K> any type whose {@code equals} and {@code hashCode} do not change
 */
public final class TimeSeriesAggregator<K>
        implements AnyAggregator<Bucket<K>, Summary>, Recorder<K>, Drainable<Bucket<K>, Summary> {
    final Core<Bucket<K>, Summary> core;
    final SummaryIntake intake;
    private final TimeBuckets buckets;
    private final AtTime byClock = new AtTime(SummaryIntake.NOW, 0);

    TimeSeriesAggregator(Statistics statistics, Options options, TimeBuckets buckets) {
        EventRules rules = statistics.rules(options);
        this.core = new Core<>(new Engine<>(statistics.type, new KeyType.Bucketed<K>(), options, rules), buckets);
        this.intake = new SummaryIntake(core.engine(), rules);
        this.buckets = buckets;
    }

    /**
     * A recorder of events that happened at {@code time}. Events whose bucket is past its retention are counted in
     * {@link AggregatorStats#expired} and not kept, unless a flusher is attached.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public Recorder<K> at(Instant time) {
        return new AtTime(Boundaries.eventMillis(time), Boundaries.nanosOfMilli(time));
    }

    @Override
    public void offer(K key, long value) {
        byClock.offer(key, value);
    }

    @Override
    public void offer(K key, double value) {
        byClock.offer(key, value);
    }

    @Override
    public void increment(K key) {
        byClock.increment(key);
    }

    @Override
    public void offerWithId(K key, double value, long id) {
        byClock.offerWithId(key, value, id);
    }

    @Override
    public void offerWithId(K key, long value, long id) {
        byClock.offerWithId(key, value, id);
    }

    @Override
    public void offerWithId(K key, double value, @Nullable CharSequence id) {
        byClock.offerWithId(key, value, id);
    }

    @Override
    public void offerWithId(K key, long value, @Nullable CharSequence id) {
        byClock.offerWithId(key, value, id);
    }

    /** As {@link Aggregator#offerAll}, at one reading of the clock. */
    public void offerAll(K[] keys, double[] values, int from, int to) {
        intake.offerAll(keys, values, from, to);
    }

    /** The key's statistics over every bucket held. */
    public Summary get(K key) {
        return get(key, Instant.MIN, Instant.MAX);
    }

    /** The key's statistics over a range. The time taken grows with the buckets held in it, not with its length. */
    public Summary get(K key, Instant from, Instant to) {
        return core.range(from, to).get(key);
    }

    /**
     * The key's statistics over the range of this length that ends with the clock's current millisecond. Without exact
     * quantiles, a window shorter than a bucket may hold no bucket's start, and so be empty. In the buckets of a
     * zone, whole hours and days follow its clocks, so that seven days are seven daily buckets across a clock change too.
     *
     * @throws IllegalArgumentException unless the window is positive
     */
    public Summary trailing(K key, Duration window) {
        return core.trailing(window).get(key);
    }

    /**
     * The key's statistics in each bucket of a range, by bucket start, empty buckets too. Together they hold the events
     * of {@link #get(Object, Instant, Instant)}. The map is unmodifiable.
     *
     * @throws IllegalArgumentException if there would be more than 1,000,000 points
     */
    public NavigableMap<Instant, Summary> series(K key, Instant from, Instant to) {
        return series(key, from, to, buckets);
    }

    /** As {@link #series(Object, Instant, Instant, TimeBuckets)}, by steps of one length counted from the epoch. */
    public NavigableMap<Instant, Summary> series(K key, Instant from, Instant to, Duration step) {
        return series(key, from, to, TimeBuckets.of(step));
    }

    /**
     * As {@link #series(Object, Instant, Instant)}, by coarser steps. The first and last hold only what is in the range.
     *
     * @throws IllegalArgumentException if a step would start in the middle of a bucket, or there would be more than
     *     1,000,000 points
     */
    public NavigableMap<Instant, Summary> series(K key, Instant from, Instant to, TimeBuckets step) {
        return core.range(from, to).series(key, step.boundaries);
    }

    /**
     * Each key's statistics over a range, as for a ranking. Overflow that came in by {@code merge} has no time, and is
     * only in a range from {@link Instant#MIN}.
     */
    public Snapshot<K, Summary> snapshot(Instant from, Instant to) {
        return core.byKey(from, to);
    }

    /**
     * As {@link #snapshot(Instant, Instant)}, for the keys that pass a test. Only their rows are merged, and the overflow is left out. The
     * test runs with no lock held, once for each bucket that a key is in.
     */
    public Snapshot<K, Summary> snapshot(Instant from, Instant to, Predicate<? super K> keeps) {
        return core.byKey(from, to, keeps);
    }

    /**
     * The key's events a second, over about the last {@code window}. It counts from the start of the bucket in which the window begins, or
     * with exact quantiles from that very millisecond, and divides by the time since. Time before both the build and the earliest event, and
     * time that has expired or was drained, does not count. It divides by no less than a second, or the window if that is shorter.
     *
     * @throws IllegalArgumentException unless the window is positive
     */
    public double ratePerSecond(K key, Duration window) {
        return core.ratePerSecond(key, window);
    }

    /**
     * As {@link #drain}, for the buckets that end at or before {@code time}, and any overflow that has no time. An event that comes for such a
     * bucket afterwards goes in a later drain, and is then counted in {@link AggregatorStats#corrections}.
     *
     * @throws IllegalStateException if a flusher, or another holder of a {@link DrainLease}, does the draining
     */
    public Snapshot<Bucket<K>, Summary> drainBefore(Instant time) {
        return core.drainBefore(time);
    }

    /** Takes the key out of every bucket, and returns what {@link #get(Object)} would have. */
    public Summary remove(K key) {
        return core.engine().remove(TableSettings.wordOf(key), key);
    }

    private final class AtTime implements Recorder<K> {
        private final long millis;
        private final int nanos;

        AtTime(long millis, int nanos) {
            this.millis = millis;
            this.nanos = nanos;
        }

        @Override
        public void offer(K key, long value) {
            intake.offer(TableSettings.wordOf(key), key, value, false, 0, millis, nanos);
        }

        @Override
        public void offer(K key, double value) {
            intake.offer(TableSettings.wordOf(key), key, value, false, 0, millis, nanos);
        }

        @Override
        public void increment(K key) {
            offer(key, 1L);
        }

        @Override
        public void offerWithId(K key, double value, long id) {
            intake.offer(TableSettings.wordOf(key), key, value, true, intake.rules.hashOf(id), millis, nanos);
        }

        @Override
        public void offerWithId(K key, long value, long id) {
            intake.offer(TableSettings.wordOf(key), key, value, true, intake.rules.hashOf(id), millis, nanos);
        }

        @Override
        public void offerWithId(K key, double value, @Nullable CharSequence id) {
            intake.offer(TableSettings.wordOf(key), key, value, id != null, intake.rules.hashOf(id), millis, nanos);
        }

        @Override
        public void offerWithId(K key, long value, @Nullable CharSequence id) {
            intake.offer(TableSettings.wordOf(key), key, value, id != null, intake.rules.hashOf(id), millis, nanos);
        }
    }
}
