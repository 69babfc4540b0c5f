package dev.upsum;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.EventRules;
import dev.upsum.internal.ingest.Lane;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.state.Values;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * An {@link Aggregator} for keys that are longs, which it never boxes. Every long is an ordinary key. Every method is
 * safe to call from any thread, and offers throw as those of a {@link Recorder} do.
 */
public final class LongAggregator implements AnyAggregator<Long, Summary>, Drainable<Long, Summary> {
    final Core<Long, Summary> core;
    final SummaryIntake intake;
    private final @Nullable Lane[] lanes;

    LongAggregator(Statistics statistics, Options options) {
        EventRules rules = statistics.rules(options);
        this.core = new Core<>(new Engine<>(statistics.type, new KeyType.Longs(), options, rules), null);
        this.intake = new SummaryIntake(core.engine(), rules);
        this.lanes = intake.ownedLanes();
    }

    /** See {@link Recorder#offer(Object, long)}. */
    public void offer(long key, long value) {
        if (!Lane.tryOwn(lanes, key, value, (double) value)) {
            intake.offer(key, null, value, false, 0, SummaryIntake.NOW, 0);
        }
    }

    /** See {@link Recorder#offer(Object, int)}. */
    public void offer(long key, int value) {
        offer(key, (long) value);
    }

    /** See {@link Recorder#offer(Object, double)}. */
    public void offer(long key, double value) {
        if (!Double.isFinite(value) || !Lane.tryOwn(lanes, key, Values.wholeOf(value), Values.normalized(value))) {
            intake.offer(key, null, value, false, 0, SummaryIntake.NOW, 0);
        }
    }

    /** Records the value 1. */
    public void increment(long key) {
        offer(key, 1L);
    }

    /** See {@link Recorder#offerWithId(Object, double, long)}. */
    public void offerWithId(long key, double value, long id) {
        intake.offer(key, null, value, true, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, long, long)}. */
    public void offerWithId(long key, long value, long id) {
        intake.offer(key, null, value, true, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, int, long)}. */
    public void offerWithId(long key, int value, long id) {
        offerWithId(key, (long) value, id);
    }

    /** See {@link Recorder#offerWithId(Object, double, CharSequence)}. */
    public void offerWithId(long key, double value, @Nullable CharSequence id) {
        intake.offer(key, null, value, id != null, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, long, CharSequence)}. */
    public void offerWithId(long key, long value, @Nullable CharSequence id) {
        intake.offer(key, null, value, id != null, intake.rules.hashOf(id), SummaryIntake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, int, CharSequence)}. */
    public void offerWithId(long key, int value, @Nullable CharSequence id) {
        offerWithId(key, (long) value, id);
    }

    /** See {@link Aggregator#offerAll}. */
    public void offerAll(long[] keys, double[] values, int from, int to) {
        intake.offerAll(keys, values, from, to);
    }

    /** The key's statistics, with a count of zero if it is absent. */
    public Summary get(long key) {
        return core.engine().read(key, null, 0);
    }

    /** Takes the key out, and returns what {@link #get} would have. No drain gets its events. */
    public Summary remove(long key) {
        return core.engine().remove(key, null);
    }

    /** See {@link Aggregator#top}. */
    public List<Map.Entry<Long, Summary>> top(int n, ToDoubleFunction<? super Summary> score) {
        return core.top(n, score);
    }
}
