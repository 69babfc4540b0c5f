package dev.upsum.kafka;

import static java.lang.System.Logger.Level.DEBUG;

import dev.upsum.Snapshot;
import dev.upsum.store.PositionedStore;
import dev.upsum.store.StalePositionException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;

/** For each assigned partition, where the store is and where the uncommitted events end. For one thread. */
final class Offsets {
    private static final Duration BRIEFLY = Duration.ofSeconds(1);

    private final Consumer<?, ?> consumer;
    private final Map<String, Long> stored = new HashMap<>();
    private final Map<TopicPartition, Long> next = new HashMap<>();

    Offsets(Consumer<?, ?> consumer) {
        this.consumer = consumer;
    }

    boolean areKnown() {
        return !next.isEmpty();
    }

    void forget() {
        next.clear();
    }

    void resumeFrom(Set<TopicPartition> assigned, Map<String, Long> positions) {
        stored.clear();
        stored.putAll(positions);
        assigned.forEach(partition -> seek(partition, storedAt(partition)));
        consumer.resume(next.keySet());
        mirror();
    }

    long storedAt(TopicPartition partition) {
        return stored.getOrDefault(partition.toString(), 0L);
    }

    void seek(TopicPartition partition, long offset) {
        consumer.seek(partition, offset);
        advance(partition, offset);
    }

    void advance(TopicPartition partition, long offset) {
        next.put(partition, offset);
    }

    /** Moves past the markers and aborted records that follow the last record. Call it only when all that was polled has been offered. */
    void passGaps() {
        try {
            next.replaceAll((partition, offset) -> consumer.position(partition, BRIEFLY));
        } catch (TimeoutException noLeader) {
            // The offset after the last record is as right.
        }
    }

    boolean haveMoved() {
        return next.entrySet().stream().anyMatch(at -> at.getValue() != storedAt(at.getKey()));
    }

    void requireStored(Map<String, Long> positions) {
        for (TopicPartition partition : next.keySet()) {
            String name = partition.toString();
            if (!Objects.equals(positions.get(name), stored.get(name))) {
                throw new StalePositionException(name, stored.get(name), positions.get(name));
            }
        }
    }

    /** Returns false, and writes nothing, if no partition has moved. */
    <K, V> boolean commit(PositionedStore<K, V> store, Snapshot<K, V> events) {
        Map<String, Long> expected = new HashMap<>();
        Map<String, Long> moved = new HashMap<>();
        next.forEach((partition, offset) -> {
            if (offset != storedAt(partition)) {
                moved.put(partition.toString(), offset);
                expected.compute(partition.toString(), (name, none) -> stored.get(name));
            }
        });
        if (!moved.isEmpty()) {
            store.commit(events, expected, moved);
            stored.putAll(moved);
        }
        mirror();
        return !moved.isEmpty();
    }

    /** For lag tools alone. One that fails is made up for in the next period. */
    private void mirror() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        next.keySet().forEach(partition -> offsets.put(partition, new OffsetAndMetadata(storedAt(partition))));
        consumer.commitAsync(offsets, (same, failure) -> {
            if (failure != null) {
                IngestLoop.LOG.log(DEBUG, "The broker did not take the stored offsets", failure);
            }
        });
    }
}
