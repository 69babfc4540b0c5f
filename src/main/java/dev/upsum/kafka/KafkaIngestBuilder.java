package dev.upsum.kafka;

import static java.util.Objects.requireNonNull;

import dev.upsum.AnyAggregator;
import dev.upsum.store.PositionedStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link KafkaIngest}. For one thread. A duration or a count that is not positive throws {@link
 * IllegalArgumentException}.
 *
 * @param <K> the aggregator's keys
 * @param <V> the result for one key
 */
public final class KafkaIngestBuilder<K, V> {
    /** "Never", and still safe to add to System.nanoTime(). */
    private static final long LONGEST_NANOS = Long.MAX_VALUE / 4;

    private final Map<String, Object> settings;
    private final AnyAggregator<K, V> aggregator;
    private final PositionedStore<K, V> store;
    private List<String> topics = List.of();
    private long periodNanos = TimeUnit.SECONDS.toNanos(10);
    private long keyLimit = 1_000_000;
    private @Nullable StartAt start;
    private boolean skipsDeleted;
    private @Nullable RefusalHandler handler;

    KafkaIngestBuilder(Map<String, Object> settings, AnyAggregator<K, V> aggregator, PositionedStore<K, V> store) {
        this.settings = settings;
        this.aggregator = aggregator;
        this.store = store;
    }

    /**
     * The topics to read. One that does not exist yet is read once it does.
     *
     * @throws IllegalArgumentException if no topic could have one of the names
     */
    public KafkaIngestBuilder<K, V> topics(String... names) {
        for (String name : names) {
            if (!name.matches("[a-zA-Z0-9._-]{1,249}")) {
                throw new IllegalArgumentException(
                        "a topic's name is 1 to 249 of a-z, A-Z, 0-9, '.', '_' and '-', but was \"" + name
                                + "\"; pass each name by itself");
            }
        }
        topics = List.of(names);
        return this;
    }

    /** The time from the end of one commit to the start of the next: 10 seconds unless set. */
    public KafkaIngestBuilder<K, V> every(Duration period) {
        if (period.compareTo(Duration.ZERO) <= 0) {
            throw new IllegalArgumentException("period must be positive, but was " + period);
        }
        periodNanos = Math.min(TimeUnit.NANOSECONDS.convert(period), LONGEST_NANOS);
        return this;
    }

    /** Also commits after a poll that leaves this many keys with events: 1,000,000 unless set. It bounds the memory of catching up. */
    public KafkaIngestBuilder<K, V> whenKeysReach(long keys) {
        if (keys < 1) {
            throw new IllegalArgumentException("keys must be at least 1, but was " + keys);
        }
        keyLimit = keys;
        return this;
    }

    /**
     * Where to start a topic for which the store has no position. Unless it is set, that is {@link StartAt#earliest}, and a store with
     * rows but no positions stops the ingest.
     */
    public KafkaIngestBuilder<K, V> startAt(StartAt where) {
        start = requireNonNull(where, "where");
        return this;
    }

    /**
     * Goes on past offsets that the broker deleted before they were counted, with a warning and a {@linkplain
     * IngestHealth#offsetsSkipped count}. Unless it is set, they stop the ingest.
     */
    public KafkaIngestBuilder<K, V> skipDeletedOffsets() {
        skipsDeleted = true;
        return this;
    }

    /**
     * Gives each record for which a deserializer or the action throws to a handler, and goes on without it. The handler runs on the
     * ingest's thread before the record's offset is committed, so it may see a record more than once. If it throws, or is not set, the
     * ingest stops at that record.
     */
    public KafkaIngestBuilder<K, V> onRefused(RefusalHandler handler) {
        this.handler = requireNonNull(handler, "handler");
        return this;
    }

    /**
     * Starts the ingest's thread, and waits for neither the broker nor the store. As in a {@code KafkaConsumer}, a null key or value stays
     * null. The deserializers are the caller's to configure and to close.
     *
     * @throws IllegalStateException if there are no topics, or if the aggregator has events, a flusher, another ingest, a journal or {@code
     *     retainDrained()}
     * @throws org.apache.kafka.common.KafkaException if the client refuses the settings
     */
    public <A, B> KafkaIngest start(Deserializer<A> keys, Deserializer<B> values, RecordAction<A, B> action) {
        requireNonNull(keys, "keys");
        requireNonNull(values, "values");
        requireNonNull(action, "action");
        if (topics.isEmpty()) {
            throw new IllegalStateException("there is nothing to read; call topics(...) first");
        }
        IngestLoop.Options options =
                new IngestLoop.Options(topics, periodNanos, keyLimit, start, skipsDeleted, handler);
        Uncommitted<K, V> events = new Uncommitted<>(aggregator);
        Consumer<byte[], byte[]> consumer = null;
        try {
            consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
            IngestLoop<K, V> loop = new IngestLoop<>(
                    consumer, store, events, raw -> action.accept(decoded(raw, keys, values)), options);
            return new KafkaIngest(loop, "upsum-kafka-" + settings.get("group.id")).start();
        } catch (RuntimeException | Error e) {
            events.close();
            if (consumer != null) {
                consumer.close();
            }
            throw e;
        }
    }

    /** The consumer gives bytes, so that a record can be offered again whatever the action did to its objects. */
    private static <A, B> ConsumerRecord<A, B> decoded(
            ConsumerRecord<byte[], byte[]> raw, Deserializer<A> keys, Deserializer<B> values) {
        return new ConsumerRecord<>(
                raw.topic(),
                raw.partition(),
                raw.offset(),
                raw.timestamp(),
                raw.timestampType(),
                raw.serializedKeySize(),
                raw.serializedValueSize(),
                raw.key() == null ? null : keys.deserialize(raw.topic(), raw.headers(), raw.key()),
                raw.value() == null ? null : values.deserialize(raw.topic(), raw.headers(), raw.value()),
                raw.headers(),
                raw.leaderEpoch());
    }
}
