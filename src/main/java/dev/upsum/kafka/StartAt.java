package dev.upsum.kafka;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Where a topic is first read, if the store has no position for it. Immutable and thread-safe. */
public final class StartAt {
    /** How long a question to the broker may keep the consumer from polling, or from closing. */
    static final Duration PATIENCE = Duration.ofSeconds(10);

    private interface Finder {
        Map<TopicPartition, Long> find(Consumer<?, ?> consumer, Set<TopicPartition> partitions);
    }

    private final Finder finder;

    private StartAt(Finder finder) {
        this.finder = finder;
    }

    /** At the oldest records that the broker still has. */
    public static StartAt earliest() {
        return new StartAt((consumer, partitions) -> consumer.beginningOffsets(partitions, PATIENCE));
    }

    /** After the records that are there when the topic's first positions are stored, which waits for the store to be up. */
    public static StartAt latest() {
        return new StartAt((consumer, partitions) -> consumer.endOffsets(partitions, PATIENCE));
    }

    /**
     * In each partition, at the first record whose timestamp is not before this millisecond, or else at the end.
     *
     * @throws IllegalArgumentException if it is before 1970, or past the range of a timestamp
     */
    public static StartAt time(Instant time) {
        if (time.isBefore(Instant.EPOCH) || time.isAfter(Instant.ofEpochMilli(Long.MAX_VALUE))) {
            throw new IllegalArgumentException("no record has the timestamp " + time + "; use earliest() or latest()");
        }
        return new StartAt((consumer, partitions) -> {
            // The ends first, or a record that came between the two questions would be passed over.
            Map<TopicPartition, Long> offsets = new HashMap<>(consumer.endOffsets(partitions, PATIENCE));
            Map<TopicPartition, Long> times = new HashMap<>();
            partitions.forEach(partition -> times.put(partition, time.toEpochMilli()));
            consumer.offsetsForTimes(times, PATIENCE).forEach((partition, found) -> {
                if (found != null) {
                    offsets.put(partition, found.offset());
                }
            });
            return offsets;
        });
    }

    /**
     * At the offsets that the group has committed to the broker, to take over from another consumer that has stopped. A partition that
     * has records and no such offset stops the ingest.
     */
    public static StartAt groupOffsets() {
        return new StartAt((consumer, partitions) -> {
            Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(partitions, PATIENCE);
            Map<TopicPartition, Long> offsets = new HashMap<>(consumer.beginningOffsets(partitions, PATIENCE));
            consumer.endOffsets(partitions, PATIENCE).forEach((partition, end) -> {
                OffsetAndMetadata own = committed.get(partition);
                if (own != null) {
                    offsets.put(partition, own.offset());
                } else if (!end.equals(offsets.get(partition))) {
                    throw new IngestException(
                            "the group has committed no offset for " + partition
                                    + ", which has records; set one with kafka-consumer-groups, or pass another StartAt",
                            null);
                }
            });
            return offsets;
        });
    }

    Map<TopicPartition, Long> find(Consumer<?, ?> consumer, Set<TopicPartition> partitions) {
        return finder.find(consumer, partitions);
    }
}
