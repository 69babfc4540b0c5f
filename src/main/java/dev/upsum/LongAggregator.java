package dev.upsum;

import org.jspecify.annotations.Nullable;

/**
 * An {@link Aggregator} for keys that are longs, which it never boxes. Every long is an ordinary key. Every method is
 * safe to call from any thread, and offers throw as those of a {@link Recorder} do.
 */
public final class LongAggregator implements AnyAggregator<Long, Summary>, Drainable<Long, Summary> {
    final Engine<Long, Summary> engine;
    final Intake<Long> intake;

    LongAggregator(Intake<Long> intake) {
        this.engine = intake.engine;
        this.intake = intake;
    }

    /** See {@link Recorder#offer(Object, long)}. */
    public void offer(long key, long value) {
        intake.offer(key, null, value);
    }

    /** See {@link Recorder#offer(Object, int)}. */
    public void offer(long key, int value) {
        offer(key, (long) value);
    }

    /** See {@link Recorder#offer(Object, double)}. */
    public void offer(long key, double value) {
        intake.offer(key, null, value);
    }

    /** Records the value 1. */
    public void increment(long key) {
        offer(key, 1L);
    }

    /** See {@link Recorder#offerWithId(Object, double, long)}. */
    public void offerWithId(long key, double value, long id) {
        intake.offer(key, null, value, true, intake.events.hashOf(id), Intake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, long, long)}. */
    public void offerWithId(long key, long value, long id) {
        intake.offer(key, null, value, true, intake.events.hashOf(id), Intake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, int, long)}. */
    public void offerWithId(long key, int value, long id) {
        offerWithId(key, (long) value, id);
    }

    /** See {@link Recorder#offerWithId(Object, double, CharSequence)}. */
    public void offerWithId(long key, double value, @Nullable CharSequence id) {
        intake.offer(key, null, value, id != null, intake.events.hashOf(id), Intake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, long, CharSequence)}. */
    public void offerWithId(long key, long value, @Nullable CharSequence id) {
        intake.offer(key, null, value, id != null, intake.events.hashOf(id), Intake.NOW, 0);
    }

    /** See {@link Recorder#offerWithId(Object, int, CharSequence)}. */
    public void offerWithId(long key, int value, @Nullable CharSequence id) {
        offerWithId(key, (long) value, id);
    }

    /** See {@link Aggregator#offerAll}. */
    public void offerAll(long[] keys, double[] values, int from, int to) {
        BulkOffer.offer(intake, keys, values, from, to);
    }

    /** The key's statistics, with a count of zero if it is absent. */
    public Summary get(long key) {
        return engine.read(key, true);
    }

    /** Takes the key out, and returns what {@link #get} would have. No drain gets its events. */
    public Summary remove(long key) {
        return engine.remove(key, null);
    }
}
