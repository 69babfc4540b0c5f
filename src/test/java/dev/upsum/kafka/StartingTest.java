package dev.upsum.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.flush.Batch;
import dev.upsum.store.StorageException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where an ingest starts, and when it will not. */
@Timeout(120)
class StartingTest {
    @AutoClose
    private final Ingests ingests = new Ingests();

    private void storeARow() {
        Aggregator<String> old = Aggregator.builder().build();
        old.offer("a", 50_000);
        ingests.store.write(Batch.of(old.drain()));
    }

    private void storePosition(Topic topic, long offset) {
        ingests.store.commit(Aggregator.builder().<String>build().drain(), Map.of(), Map.of(topic.name + "-0", offset));
    }

    @Test
    void deletedOffsetsStopItUnlessTheyAreSkippedOnPurpose() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1, 20, 300, 4_000);
        storePosition(topic, 1);
        topic.deleteBefore(0, 3);

        assertThatThrownBy(ingests.start(topic, options -> options.startAt(StartAt.earliest()))::awaitStop)
                .hasMessageContainingAll("offsets 1 to 2 of " + topic.name + "-0", "skipDeletedOffsets()");
        assertThat(ingests.rows()).isEmpty();

        ingests.commit = real -> {
            ingests.commit = Runnable::run;
            real.run();
            throw new StorageException("the answer to the skip is lost", null);
        };
        KafkaIngest skipping = ingests.start(topic, KafkaIngestBuilder::skipDeletedOffsets);
        ingests.awaitEndOf(topic);
        assertThat(ingests.rows()).containsExactly("a 1 4000");
        assertThat(skipping.health().offsetsSkipped()).isEqualTo(2);
    }

    @Test
    void aPartitionWithNoPositionOfAKnownTopicMustBeWhole() throws Exception {
        Topic topic = new Topic(2);
        topic.send(1, "a", 1, 20);
        storePosition(topic, 0);
        topic.deleteBefore(1, 1);

        assertThatThrownBy(ingests.start(topic, options -> options)::awaitStop)
                .hasMessageContaining("offsets 0 to 0 of " + topic.name + "-1");
    }

    @Test
    void aPositionPastTheEndIsNeverSkipped() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1);
        storePosition(topic, 7);

        assertThatThrownBy(ingests.start(topic, KafkaIngestBuilder::skipDeletedOffsets)::awaitStop)
                .hasMessageContainingAll("up to offset 7", "made anew");
    }

    @Test
    void aNewStoreStartsAtWhatTheBrokerStillHas() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1, 20);
        topic.deleteBefore(0, 1);

        ingests.start(topic, options -> options);

        ingests.awaitEndOf(topic);
        assertThat(ingests.rows()).containsExactly("a 1 20");
    }

    @Test
    void rowsWithNoPositionsStopIt() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1);
        storeARow();

        assertThatThrownBy(ingests.start(topic, options -> options)::awaitStop)
                .hasMessageContainingAll("rows but no positions", "startAt");
        assertThatThrownBy(ingests.start(topic, options -> options.startAt(StartAt.groupOffsets()))::awaitStop)
                .hasMessageContaining("no offset for " + topic.name + "-0");
        assertThat(ingests.rows()).containsExactly("a 1 50000");
        assertThat(ingests.store.positions()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"earliest, a 4 50321", "latest, a 1 50000", "time, a 3 50320", "group, a 2 50300"})
    void theUserSaysWhereToStart(String where, String row) throws Exception {
        Topic topic = new Topic(2);
        Instant now = Instant.now();
        Topic.sendAll(List.of(
                new ProducerRecord<>(topic.name, 0, now.toEpochMilli() - 1, "a", "1"),
                new ProducerRecord<>(topic.name, 0, now.toEpochMilli(), "a", "20"),
                new ProducerRecord<>(topic.name, 0, now.toEpochMilli() + 1, "a", "300")));
        Topic.ADMIN
                .alterConsumerGroupOffsets(
                        topic.name, Map.of(new TopicPartition(topic.name, 0), new OffsetAndMetadata(2)))
                .all()
                .get();
        storeARow();
        StartAt start = Map.of(
                        "earliest",
                        StartAt.earliest(),
                        "latest",
                        StartAt.latest(),
                        "time",
                        StartAt.time(now),
                        "group",
                        StartAt.groupOffsets())
                .get(where);

        ingests.start(topic, options -> options.startAt(start));

        ingests.awaitEndOf(topic);
        assertThat(ingests.rows()).containsExactly(row);
    }

    @ParameterizedTest
    @CsvSource({
        "group.id, ' '",
        "enable.auto.commit, true",
        "isolation.level, read_uncommitted",
        "auto.offset.reset, latest"
    })
    void aSettingThatWouldMiscountIsRefused(String name, String value) {
        Map<String, Object> settings = Topic.BROKER.clientSettings();
        settings.put("group.id", "any");
        settings.put(name, value);

        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> KafkaIngest.builder(settings, Aggregator.builder().<String>build(), ingests.store))
                .withMessageContaining(name);
    }

    @Test
    void anAggregatorThatKeepsOrHasEventsIsRefusedAndLeftAsItWas(@TempDir Path directory) throws Exception {
        Topic topic = new Topic(1);
        Aggregator<String> used = Aggregator.builder().build();
        used.offer("a", 1);
        Aggregator<String> journaled = Aggregator.builder().build();
        try (Journal unused = Journal.open(journaled, directory, SnapshotCodec.of(KeyCodec.strings()))) {
            Map.of(
                            "has events",
                            used,
                            "Journal",
                            journaled,
                            "retainDrained",
                            Aggregator.builder().retainDrained().<String>build())
                    .forEach((reason, aggregator) -> assertThatIllegalStateException()
                            .isThrownBy(() ->
                                    ingests.start(topic, topic.settings(), aggregator, options -> options, Ingests.SUM))
                            .withMessageContaining(reason));
        }
        assertThat(used.drain().asMap().get("a").count()).isOne();
    }

    @Test
    void theAggregatorIsHeldWhileItRunsAndNotAfterAFailedStart() throws Exception {
        Topic topic = new Topic(1);
        Aggregator<String> sums = Aggregator.builder().build();
        Map<String, Object> wrong = topic.settings();
        wrong.put("max.poll.records", "many");
        assertThatThrownBy(() -> ingests.start(topic, wrong, sums, options -> options, Ingests.SUM))
                .isInstanceOf(KafkaException.class);

        try (KafkaIngest unused = ingests.start(topic, topic.settings(), sums, options -> options, Ingests.SUM)) {
            assertThatIllegalStateException().isThrownBy(sums::drain);
        }
        assertThat(sums.drain().size()).isZero();
    }
}
