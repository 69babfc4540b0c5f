package dev.upsum.kafka;

import dev.upsum.Snapshot;
import dev.upsum.store.PositionedStore;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Gives a new topic its positions, for all partitions in one commit. So the group agrees on one start, no row is ever without
 * positions, and a partition that has none was added later and starts at 0. For one thread.
 */
record FirstPositions<K, V>(
        Consumer<?, ?> consumer,
        PositionedStore<K, V> store,
        Snapshot<K, V> nothing,
        @Nullable StartAt start) {
    /** The stored positions, once each of these partitions' topics has some. */
    Map<String, Long> readFor(Set<TopicPartition> assigned) {
        Map<String, Long> stored = store.positions();
        Set<TopicPartition> fresh = new HashSet<>();
        assigned.stream()
                .filter(partition -> !stored.containsKey(partition.toString()))
                .map(TopicPartition::topic)
                .distinct()
                .map(this::partitionsOf)
                .filter(all -> all.stream().noneMatch(partition -> stored.containsKey(partition.toString())))
                .forEach(fresh::addAll);
        if (fresh.isEmpty()) {
            return stored;
        }
        // Asked again, as the rows may be those of a consumer that has started meanwhile.
        if (start == null && stored.isEmpty() && hasRows() && store.positions().isEmpty()) {
            throw new IngestException(
                    "the store has rows but no positions, so reading from the start might count records twice; restore the positions"
                            + " with the rows, or say where to start with startAt(...)",
                    null);
        }
        Map<String, Long> first = new HashMap<>();
        (start == null ? StartAt.earliest() : start)
                .find(consumer, fresh)
                .forEach((partition, offset) -> first.put(partition.toString(), offset));
        store.commit(nothing, Map.of(), first);
        first.putAll(stored);
        return first;
    }

    private List<TopicPartition> partitionsOf(String topic) {
        List<TopicPartition> all = consumer.partitionsFor(topic, StartAt.PATIENCE).stream()
                .map(each -> new TopicPartition(topic, each.partition()))
                .toList();
        if (all.isEmpty()) {
            throw new UnknownTopicOrPartitionException("the broker lists no partition of " + topic);
        }
        return all;
    }

    /** Ends a scan at its first row. */
    private static final class Found extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private boolean hasRows() {
        try {
            store.select().forEach((key, result) -> {
                throw new Found();
            });
        } catch (Found first) {
            return true;
        }
        return store.snapshot().hasOverflow();
    }
}
