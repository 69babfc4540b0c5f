package dev.upsum.kafka;

import static dev.upsum.kafka.Ingests.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import dev.upsum.WhenFull;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A record for which the user's code throws is never half counted. */
@Timeout(120)
class RefusedRecordsTest {
    private static final Ingests.Action TWO_OFFERS = (record, to) -> {
        to.offer("all", 1);
        Ingests.SUM.offer(record, to);
    };

    @AutoClose
    private final Ingests ingests = new Ingests();

    private KafkaIngest start(
            Topic topic, UnaryOperator<KafkaIngestBuilder<String, Summary>> options, Ingests.Action action) {
        return ingests.start(topic, topic.settings(), Aggregator.builder().build(), options, action);
    }

    @Test
    void withNoHandlerItStopsAtTheRecordWithAllBeforeItStored() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", Collections.nCopies(120, 2).toArray());
        topic.send(0, "a", "bad", 1_000);
        KafkaIngest ingest = start(topic, options -> options.every(Duration.ofHours(1)), TWO_OFFERS);

        assertThatThrownBy(ingest::awaitStop)
                .isInstanceOf(IngestException.class)
                .hasMessageContainingAll("offset 120 of " + topic.name + "-0", "onRefused")
                .hasCauseInstanceOf(NumberFormatException.class);
        assertThatThrownBy(ingest::close).isInstanceOf(IngestException.class);
        ingest.close();
        assertThat(ingests.rows()).containsExactly("a 120 240", "all 120 120");
        assertThat(topic.groupOffsets()).isEqualTo(ingests.store.positions()).containsValue(120L);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 400})
    void aHandlerGetsEachBadRecordAndTheRestAreReadAtMostAFewTimes(int oneIn) throws Exception {
        Topic topic = new Topic(2);
        Random random = new Random(oneIn);
        Model model = new Model();
        List<ProducerRecord<String, String>> records = new ArrayList<>();
        List<String> bad = new ArrayList<>();
        for (int i = 0; i < 2_000; i++) {
            if (random.nextInt(oneIn) == 0) {
                bad.add("bad" + i);
                records.add(topic.record(i % 2, "a", "bad" + i));
            } else {
                records.addAll(model.random(topic, 1, random));
                model.add("all", 1);
            }
        }
        Topic.sendAll(records);
        List<String> handled = new CopyOnWriteArrayList<>();
        AtomicInteger calls = new AtomicInteger();

        KafkaIngest ingest = start(
                topic,
                options -> options.onRefused((record, reason) -> handled.add(new String(record.value(), UTF_8))),
                (record, to) -> {
                    calls.incrementAndGet();
                    TWO_OFFERS.offer(record, to);
                });
        ingests.awaitEndOf(topic);
        ingest.close();

        assertThat(ingests.rows()).isEqualTo(model.rows());
        assertThat(handled).isNotEmpty().containsExactlyInAnyOrderElementsOf(bad);
        assertThat(ingest.health().recordsRefused()).isEqualTo(bad.size());
        assertThat(ingest.health().recordsStored()).isEqualTo(2_000 - bad.size());
        assertThat(calls).hasValueLessThanOrEqualTo(3 * 2_000);
    }

    @Test
    void bytesThatCannotBeReadAreRefusedAndATombstoneIsNull() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", "short", null, "\0\0\0\0\0\0\0\7");
        Aggregator<String> sums = Aggregator.builder().build();
        List<Long> refused = new CopyOnWriteArrayList<>();

        try (KafkaIngest unused = KafkaIngest.builder(topic.settings(), sums, ingests.store)
                .topics(topic.name)
                .every(Duration.ofMillis(20))
                .onRefused((record, reason) -> refused.add(record.offset()))
                .start(
                        new StringDeserializer(),
                        new LongDeserializer(),
                        record -> sums.offer(record.key(), Objects.requireNonNullElse(record.value(), 100L)))) {
            ingests.awaitEndOf(topic);
        }

        assertThat(refused).containsExactly(0L);
        assertThat(ingests.rows()).containsExactly("a 2 107");
    }

    @Test
    void aHandlerThatThrowsStopsItAtTheRecord() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 5, "bad", 1_000);
        KafkaIngest ingest = start(
                topic,
                options -> options.onRefused((record, reason) -> {
                    throw new IOException("no room for dead letters");
                }),
                TWO_OFFERS);

        assertThatThrownBy(ingest::awaitStop).hasMessageContainingAll("no room for dead letters", "offset 1 of");
        assertThat(ingests.rows()).containsExactly("a 1 5", "all 1 1");
    }

    @Test
    void anErrorCommitsNothingOfItsRecord() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", Collections.nCopies(60, 1).toArray());
        KafkaIngest ingest = start(topic, options -> options.every(Duration.ofHours(1)), (record, to) -> {
            TWO_OFFERS.offer(record, to);
            if (record.offset() == 59) {
                throw new StackOverflowError();
            }
        });

        assertThatThrownBy(ingest::awaitStop).hasCauseInstanceOf(StackOverflowError.class);
        assertThat(ingests.rows()).isEmpty();
        assertThat(ingests.store.positions().values()).containsExactly(0L);
    }

    @Test
    void aRetriableFailureIsNoRefusal() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1, 20);
        AtomicBoolean failed = new AtomicBoolean();
        KafkaIngest ingest = start(topic, options -> options, (record, to) -> {
            TWO_OFFERS.offer(record, to);
            if (record.offset() == 1 && !failed.getAndSet(true)) {
                throw new TimeoutException("the registry is away");
            }
        });

        ingests.awaitEndOf(topic);
        assertThat(ingests.rows()).containsExactly("a 2 21", "all 2 2");
        assertThat(ingest.health().failures()).isOne();
    }

    /** A poll gives 50 records. */
    @ParameterizedTest
    @ValueSource(ints = {75, 40})
    void failuresThatComeMoreOftenThanCommitsOrPollsDoNotStopAllProgress(int oneIn) throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", Collections.nCopies(100, 1).toArray());
        AtomicInteger calls = new AtomicInteger();
        KafkaIngest ingest = start(topic, options -> options.every(Duration.ofHours(1)), (record, to) -> {
            Ingests.SUM.offer(record, to);
            if (calls.incrementAndGet() % oneIn == 0) {
                throw new TimeoutException("the registry is away");
            }
        });

        until(() -> ingest.health().recordsStored() >= 50 || calls.get() > 300);
        assertThat(calls).hasValueLessThanOrEqualTo(300);
        ingest.close();

        long stored = ingests.store.positions().get(topic.name + "-0");
        assertThat(stored).isGreaterThanOrEqualTo(50);
        assertThat(ingests.rows()).containsExactly("a " + stored + " " + stored);
    }

    @Test
    void kafkasOwnInterruptIsNoRefusal() throws Exception {
        Topic topic = new Topic(1);
        topic.send(0, "a", 1);
        KafkaIngest ingest = start(topic, options -> options.onRefused((record, reason) -> {}), (record, to) -> {
            throw new InterruptException("in a send");
        });

        assertThatThrownBy(ingest::awaitStop).hasCauseInstanceOf(InterruptException.class);
        assertThat(ingest.health().recordsRefused()).isZero();
    }

    @Test
    void aFullAggregatorRefusesNoRecord() throws Exception {
        Topic topic = new Topic(1);
        Model model = new Model();
        topic.sendRandom(300, new Random(1), model);
        Aggregator<String> small =
                Aggregator.builder().maxKeys(5, WhenFull.REJECT).build();

        KafkaIngest ingest = ingests.start(topic, topic.settings(), small, options -> options, Ingests.SUM);

        until(() -> ingest.health().recordsStored() == 300 || !ingest.health().isRunning());
        assertThat(ingests.rows()).isEqualTo(model.rows());
    }
}
