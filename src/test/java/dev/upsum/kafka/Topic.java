package dev.upsum.kafka;

import dev.upsum.fixtures.ThrowawayKafka;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** A new topic on the tests' broker, with a group of the same name. Its records have text keys, and numbers as text. */
final class Topic {
    static final ThrowawayKafka BROKER = startBroker();
    static final Admin ADMIN = Admin.create(BROKER.clientSettings());

    private static final Producer<String, String> PLAIN = producer(Map.of());
    private static final AtomicInteger TOPICS = new AtomicInteger();

    final String name = "topic-" + TOPICS.incrementAndGet();
    final int partitions;

    Topic(int partitions) throws Exception {
        this.partitions = partitions;
        ADMIN.createTopics(List.of(new NewTopic(name, partitions, (short) 1)))
                .all()
                .get();
        awaitLeader(partitions - 1);
    }

    /** A producer that writes to a partition before it has a leader can lose its sequence. */
    void awaitLeader(int last) throws InterruptedException {
        for (int partition = 0; partition <= last; partition++) {
            TopicPartition own = new TopicPartition(name, partition);
            Ingests.until(() -> ADMIN.listOffsets(Map.of(own, OffsetSpec.latest()))
                    .all()
                    .toCompletionStage()
                    .handle((offsets, failure) -> failure == null)
                    .toCompletableFuture()
                    .join());
        }
    }

    private static ThrowawayKafka startBroker() {
        try {
            return new ThrowawayKafka("-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Producer<String, String> producer(Map<String, Object> more) {
        Map<String, Object> settings = BROKER.clientSettings();
        settings.putAll(more);
        settings.putAll(Map.of("retry.backoff.ms", 10, "linger.ms", 1));
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    Producer<String, String> transactional() {
        Producer<String, String> producer = producer(Map.of("transactional.id", name));
        producer.initTransactions();
        return producer;
    }

    Map<String, Object> settings() {
        Map<String, Object> settings = BROKER.clientSettings();
        settings.putAll(
                Map.of("group.id", name, "fetch.max.wait.ms", 20, "max.poll.records", 50, "retry.backoff.ms", 10));
        return settings;
    }

    ProducerRecord<String, String> record(int partition, String key, Object value) {
        return new ProducerRecord<>(name, partition, key, value == null ? null : value.toString());
    }

    void send(int partition, String key, Object... values) throws Exception {
        sendAll(Arrays.stream(values)
                .map(value -> record(partition, key, value))
                .toList());
    }

    /** Sends so many seeded records, and adds them to the model. */
    void sendRandom(int records, Random random, Model model) throws Exception {
        sendAll(model.random(this, records, random));
    }

    static void sendAll(List<ProducerRecord<String, String>> records) throws Exception {
        for (Future<RecordMetadata> sent : records.stream().map(PLAIN::send).toList()) {
            sent.get();
        }
    }

    void deleteBefore(int partition, long offset) throws Exception {
        ADMIN.deleteRecords(Map.of(new TopicPartition(name, partition), RecordsToDelete.beforeOffset(offset)))
                .all()
                .get();
    }

    /** By the names of their positions. */
    Map<String, Long> ends() throws Exception {
        return ends(IsolationLevel.READ_UNCOMMITTED);
    }

    /** The broker writes a transaction's markers after it has answered the producer. */
    void awaitMarkers() throws InterruptedException {
        Ingests.until(() -> ends(IsolationLevel.READ_COMMITTED).equals(ends()));
    }

    private Map<String, Long> ends(IsolationLevel level) throws Exception {
        Map<TopicPartition, OffsetSpec> wanted = new HashMap<>();
        IntStream.range(0, partitions).forEach(i -> wanted.put(new TopicPartition(name, i), OffsetSpec.latest()));
        Map<String, Long> ends = new HashMap<>();
        ADMIN.listOffsets(wanted, new ListOffsetsOptions(level))
                .all()
                .get()
                .forEach((partition, end) -> ends.put(name + "-" + partition.partition(), end.offset()));
        return ends;
    }

    /** What a lag tool sees. */
    Map<String, Long> groupOffsets() throws Exception {
        Map<String, Long> offsets = new HashMap<>();
        ADMIN.listConsumerGroupOffsets(name)
                .partitionsToOffsetAndMetadata()
                .get()
                .forEach((partition, at) -> offsets.put(partition.topic() + "-" + partition.partition(), at.offset()));
        return offsets;
    }
}
