package dev.upsum.kafka;

import static dev.upsum.kafka.Ingests.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.store.StorageException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.producer.Producer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each record counts once, on a real broker and a real database. */
@Timeout(120)
class KafkaIngestTest {
    private static final Duration NEVER = Duration.ofSeconds(Long.MAX_VALUE);

    @AutoClose
    private final Ingests ingests = new Ingests();

    private final Model model = new Model();
    private final Random random = new Random(1);

    @Test
    void aSecondRunGoesOnWhereTheFirstEndedAndLagToolsSeeIt() throws Exception {
        Topic topic = new Topic(3);
        for (int run = 0; run < 2; run++) {
            topic.sendRandom(500, random, model);
            KafkaIngest ingest = ingests.start(topic, options -> options);
            ingests.awaitEndOf(topic);
            ingest.close();

            assertThat(ingests.rows()).isEqualTo(model.rows());
            assertThat(topic.groupOffsets()).isEqualTo(topic.ends());
            assertThat(ingest.health().recordsStored()).isEqualTo(500);
            assertThat(ingest.health().isRunning()).isFalse();
            assertThat(ingest.health().lastFailure()).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void aRebalanceAndACloseCommitWhatWasRead(String protocol) throws Exception {
        Topic topic = new Topic(2);
        Map<String, Object> settings = topic.settings();
        settings.put("group.protocol", protocol);
        if (protocol.equals("classic")) {
            settings.put("heartbeat.interval.ms", 50);
        }
        AtomicInteger seen = new AtomicInteger();
        Supplier<KafkaIngest> member = () -> ingests.start(
                topic, settings, Aggregator.builder().build(), options -> options.every(NEVER), (record, to) -> {
                    Ingests.SUM.offer(record, to);
                    seen.incrementAndGet();
                });
        topic.sendRandom(300, random, model);
        KafkaIngest first = member.get();
        until(() -> seen.get() == 300);
        assertThat(ingests.rows()).isEmpty();

        KafkaIngest second = member.get();
        ingests.awaitEndOf(topic);
        topic.sendRandom(300, random, model);
        until(() -> seen.get() == 600);
        first.close();
        second.close();

        assertThat(ingests.rows()).isEqualTo(model.rows());
        assertThat(seen).hasValue(600);
        assertThat(second.health().recordsStored()).isPositive();
    }

    @Test
    void onlyCommittedTransactionsCountAndThePositionPassesTheirMarkers() throws Exception {
        Topic topic = new Topic(1);
        ingests.start(topic, options -> options);
        try (Producer<String, String> producer = topic.transactional()) {
            for (int value : List.of(1, 20, 300, 4_000)) {
                producer.beginTransaction();
                producer.send(topic.record(0, "a", value)).get();
                if (value == 1 || value == 300) {
                    producer.commitTransaction();
                } else {
                    producer.abortTransaction();
                }
            }
        }

        until(() -> ingests.store.positions().equals(Map.of(topic.name + "-0", 8L)));
        assertThat(ingests.rows()).containsExactly("a 2 301");
    }

    @Test
    void failedCommitsAndLostAnswersCountOnce() throws Exception {
        Topic topic = new Topic(2);
        AtomicInteger commits = new AtomicInteger();
        AtomicReference<Runnable> late = new AtomicReference<>();
        ingests.commit = real -> {
            switch (commits.incrementAndGet()) {
                case 2 -> real.run();
                case 3 -> late.set(real);
                case 4 -> {
                    late.get().run();
                    real.run();
                    throw new AssertionError("the same records were committed twice");
                }
                default -> {
                    real.run();
                    return;
                }
            }
            throw new StorageException("no answer", null);
        };
        KafkaIngest ingest = ingests.start(topic, options -> options);
        while (commits.get() < 5) {
            topic.sendRandom(50, random, model);
            ingests.awaitEndOf(topic);
        }

        assertThat(ingests.rows()).isEqualTo(model.rows());
        assertThat(ingest.health().failures()).isEqualTo(2);
        assertThat(ingest.health().isRunning()).isTrue();
    }

    @Test
    void anOutageLongerThanThePollIntervalKeepsTheMemberAndMirrorsNothing() throws Exception {
        Topic topic = new Topic(1);
        Map<String, Object> settings = topic.settings();
        settings.put("max.poll.interval.ms", 1_500);
        KafkaIngest ingest =
                ingests.start(topic, settings, Aggregator.builder().build(), options -> options, Ingests.SUM);
        topic.send(0, "a", 1);
        until(() -> topic.groupOffsets().equals(topic.ends()));
        String member = onlyMemberOf(topic);

        ingests.database.execute("ALTER TABLE upsum_positions RENAME TO away");
        topic.send(0, "a", 20, 300);
        until(() -> ingest.health().failures() >= 3);
        assertThat(topic.groupOffsets().values()).containsExactly(1L);
        assertThat(onlyMemberOf(topic)).isEqualTo(member);
        ingests.database.execute("ALTER TABLE away RENAME TO upsum_positions");

        ingests.awaitEndOf(topic);
        assertThat(ingests.rows()).containsExactly("a 3 321");
    }

    private static String onlyMemberOf(Topic topic) throws Exception {
        return Topic.ADMIN
                .describeConsumerGroups(List.of(topic.name))
                .all()
                .get()
                .get(topic.name)
                .members()
                .iterator()
                .next()
                .consumerId();
    }

    @Test
    void aZombieLosesItsCommit() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1);
        KafkaIngest zombie = ingests.start(topic, options -> options);
        ingests.awaitEndOf(topic);
        Semaphore wakes = new Semaphore(0);
        ingests.commit = real -> {
            ingests.commit = Runnable::run;
            wakes.acquireUninterruptibly();
            real.run();
        };
        topic.send(0, "a", 20);
        until(wakes::hasQueuedThreads);

        Map<String, Object> otherGroup = topic.settings();
        otherGroup.put("group.id", topic.name + "-other");
        KafkaIngest successor =
                ingests.start(topic, otherGroup, Aggregator.builder().build(), options -> options, Ingests.SUM);
        ingests.awaitEndOf(topic);
        successor.close();
        wakes.release();
        topic.send(0, "a", 300);
        ingests.awaitEndOf(topic);
        zombie.close();

        assertThat(ingests.rows()).containsExactly("a 3 321");
        assertThat(zombie.health().recordsStored()).isEqualTo(2);
    }

    @Test
    void aResetIsNoticedOnAQuietTopic() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1, 20);
        KafkaIngest ingest = ingests.start(topic, options -> options);
        ingests.awaitEndOf(topic);

        ((PostgresStore<String>) ingests.store).reset();

        until(() -> ingest.health().recordsStored() == 4);
        assertThat(ingests.rows()).containsExactly("a 2 21");
    }

    @Test
    void manyKeysBringACommitForward() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1);
        topic.send(0, "b", 2);
        ingests.start(topic, options -> options.every(NEVER).whenKeysReach(2));

        ingests.awaitEndOf(topic);
        assertThat(ingests.rows()).containsExactly("a 1 1", "b 1 2");
    }

    @Test
    void aPartitionThatIsAddedLaterIsReadFromItsFirstRecord() throws Exception {
        Topic topic = new Topic(1);
        try (KafkaIngest unused = ingests.start(topic, options -> options.startAt(StartAt.latest()))) {
            ingests.awaitEndOf(topic);
        }
        Topic.ADMIN
                .createPartitions(Map.of(topic.name, NewPartitions.increaseTo(2)))
                .all()
                .get();
        topic.awaitLeader(1);
        topic.send(1, "a", 1, 20);

        ingests.start(topic, options -> options.startAt(StartAt.latest()));

        until(() -> ingests.store.positions().size() == 2);
        until(() -> ingests.rows().equals(List.of("a 2 21")));
        assertThat(ingests.store.positions()).containsEntry(topic.name + "-1", 2L);
    }
}
