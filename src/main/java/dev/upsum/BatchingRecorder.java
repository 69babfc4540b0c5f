package dev.upsum;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gathers one thread's offers for {@code offerAll} on an aggregator of its own, so that their cache misses overlap. */
abstract class BatchingRecorder<K> implements Recorder<K> {
    private static final int BATCH = 512;

    final double[] values = new double[BATCH];
    private final Intake<K> intake;
    private final Drainable<K, Summary> aggregator;
    private int waiting;

    private BatchingRecorder(Intake<K> intake, Drainable<K, Summary> aggregator) {
        this.intake = intake;
        this.aggregator = aggregator;
    }

    abstract void putKey(int index, K key);

    abstract void offerFirst(int count);

    @Override
    public final void offer(K key, long value) {
        if (value > -(1L << 53) && value < 1L << 53) {
            offer(key, (double) value);
        } else {
            flush();
            intake.offer(shape().word(key), shape().object(key), value);
        }
    }

    @Override
    public final void offer(K key, double value) {
        // Checked now, so that the offer at fault is the one that throws.
        boolean unused = intake.events.accepts(value);
        putKey(waiting, Objects.requireNonNull(key, "a key must not be null"));
        values[waiting++] = value;
        if (waiting == BATCH) {
            flush();
        }
    }

    @Override
    public final void increment(K key) {
        offer(key, 1.0);
    }

    @Override
    public final void offerWithId(K key, double value, long id) {
        offerHashed(key, value, true, intake.events.hashOf(id));
    }

    @Override
    public final void offerWithId(K key, double value, @Nullable CharSequence id) {
        offerHashed(key, value, id != null, intake.events.hashOf(id));
    }

    @Override
    public final void offerWithId(K key, long value, long id) {
        offerHashed(key, value, true, intake.events.hashOf(id));
    }

    @Override
    public final void offerWithId(K key, long value, @Nullable CharSequence id) {
        offerHashed(key, value, id != null, intake.events.hashOf(id));
    }

    /** Takes over the events of a later part of the stream. */
    final BatchingRecorder<K> absorb(BatchingRecorder<K> later) {
        flush();
        aggregator.merge(later.finish());
        return this;
    }

    final Snapshot<K, Summary> finish() {
        flush();
        return aggregator.drain();
    }

    private void offerHashed(K key, double value, boolean hasId, long idHash) {
        flush();
        intake.offer(shape().word(key), shape().object(key), value, hasId, idHash, Intake.NOW, 0);
    }

    private void offerHashed(K key, long value, boolean hasId, long idHash) {
        flush();
        intake.offer(shape().word(key), shape().object(key), value, hasId, idHash, Intake.NOW, 0);
    }

    private KeyShape<K> shape() {
        return intake.engine.keyShape;
    }

    private void flush() {
        if (waiting > 0) {
            offerFirst(waiting);
            waiting = 0;
        }
    }

    static final class ObjectKeys<K> extends BatchingRecorder<K> {
        private final Aggregator<K> target;

        @SuppressWarnings("unchecked") // The array never leaves code that erases K.
        private final K[] keys = (K[]) new Object[BATCH];

        ObjectKeys(Aggregator<K> target) {
            super(target.intake, target);
            this.target = target;
        }

        @Override
        void putKey(int index, K key) {
            keys[index] = key;
        }

        @Override
        void offerFirst(int count) {
            target.offerAll(keys, values, 0, count);
        }
    }

    static final class LongKeys extends BatchingRecorder<Long> {
        private final LongAggregator target;
        private final long[] keys = new long[BATCH];

        LongKeys(LongAggregator target) {
            super(target.intake, target);
            this.target = target;
        }

        @Override
        void putKey(int index, Long key) {
            keys[index] = key;
        }

        @Override
        void offerFirst(int count) {
            target.offerAll(keys, values, 0, count);
        }
    }
}
