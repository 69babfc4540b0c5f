package dev.upsum.kafka;

import dev.upsum.AnyAggregator;
import dev.upsum.DrainLease;
import dev.upsum.Snapshot;
import java.util.ArrayDeque;
import java.util.Deque;

/** The events since the last commit: those in the aggregator, and those that were put aside from it. For one thread. */
final class Uncommitted<K, V> implements AutoCloseable {
    private final AnyAggregator<K, V> aggregator;
    private final DrainLease<K, V> lease;

    /** Oldest first, and each over twice the size of the next, so that a row is combined only a few times. */
    private final Deque<Snapshot<K, V>> aside = new ArrayDeque<>();

    Uncommitted(AnyAggregator<K, V> aggregator) {
        this.aggregator = aggregator;
        this.lease = DrainLease.acquire(aggregator);
        if (lease.keepsDrains() || !isEmpty(aggregator.snapshot())) {
            String problem = lease.keepsDrains()
                    ? "has a Journal or retainDrained(), which would count a record twice when it is read again"
                    : "has events already, which no position stands for";
            lease.close();
            throw new IllegalStateException("the aggregator " + problem + "; build a plain one for this ingest alone");
        }
    }

    private static boolean isEmpty(Snapshot<?, ?> snapshot) {
        return snapshot.size() == 0 && !snapshot.hasOverflow();
    }

    Snapshot<K, V> nothing() {
        return aggregator.emptySnapshot();
    }

    /** A key that is in several places counts in each. */
    long keys() {
        return lease.undrainedKeys() + aside.stream().mapToLong(Snapshot::size).sum();
    }

    /** Empties the aggregator, and keeps its events. */
    void putAside() {
        Snapshot<K, V> newest = lease.drain();
        if (!isEmpty(newest)) {
            while (!aside.isEmpty() && aside.getLast().size() <= 2L * newest.size()) {
                newest = aside.removeLast().combine(newest);
            }
            aside.add(newest);
        }
    }

    /** Empties the aggregator, and forgets its events. */
    void dropNewest() {
        Snapshot<K, V> unused = lease.drain();
    }

    void dropAll() {
        aside.clear();
        dropNewest();
    }

    Snapshot<K, V> takeAll() {
        Snapshot<K, V> all = lease.drain();
        while (!aside.isEmpty()) {
            all = aside.removeLast().combine(all);
        }
        return all;
    }

    @Override
    public void close() {
        try (lease) {
            dropAll();
        }
    }
}
