package dev.upsum;

/** What the aggregators do alike. Hidden, so that it is no part of their public type. */
abstract class AbstractAggregator<K, V> implements Drainable<K, V> {
    final Engine<K, V> engine;

    AbstractAggregator(Engine<K, V> engine) {
        this.engine = engine;
    }

    @Override
    public Snapshot<K, V> snapshot() {
        return engine.snapshot();
    }

    @Override
    public Snapshot<K, V> drain() {
        return drain(false);
    }

    Snapshot<K, V> drain(boolean byLeaseHolder) {
        return engine.drain(byLeaseHolder);
    }

    @Override
    public void merge(Snapshot<K, V> partial) {
        new Merger<>(engine, partial).merge();
    }

    V undrained(K key) {
        return engine.read(key, false);
    }

    /** The number of keys held; in a time series, of pairs of key and bucket. */
    public long size() {
        return engine.size();
    }

    /** This aggregator's health. With sketches or retained drains, it visits every key to add up their memory. */
    public AggregatorStats stats() {
        return engine.stats();
    }
}
