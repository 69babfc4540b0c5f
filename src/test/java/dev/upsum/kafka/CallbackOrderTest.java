package dev.upsum.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders of callbacks that the real client gives only now and then, played by Kafka's mock of it. */
@Timeout(60)
class CallbackOrderTest {
    private static final TopicPartition FIRST = new TopicPartition("t", 0);
    private static final TopicPartition SECOND = new TopicPartition("t", 1);

    @AutoClose
    private final Ingests ingests = new Ingests();

    private ConsumerRebalanceListener listener;
    private final MockConsumer<byte[], byte[]> consumer = new MockConsumer<>("none") {
        @Override
        public synchronized void subscribe(Collection<String> topics, ConsumerRebalanceListener own) {
            listener = own;
        }
    };

    /** It has both partitions, and has read one record of each. */
    private IngestLoop<String, Summary> loop(Duration period) {
        Aggregator<String> counts = Aggregator.builder().build();
        ingests.store.commit(counts.drain(), Map.of(), Map.of("t-0", 0L, "t-1", 0L));
        consumer.schedulePollTask(() -> {
            consumer.assign(List.of(FIRST, SECOND));
            listener.onPartitionsAssigned(List.of(FIRST, SECOND));
        });
        consumer.schedulePollTask(() -> List.of(0, 1)
                .forEach(partition -> consumer.addRecord(new ConsumerRecord<>("t", partition, 0, null, null))));
        return new IngestLoop<>(
                consumer,
                ingests.intercepted(),
                new Uncommitted<>(counts),
                record -> counts.offer("a", 1),
                new IngestLoop.Options(List.of("t"), period.toNanos(), Long.MAX_VALUE, null, false, null));
    }

    @Test
    void aCommitThatThrowsOnRevocationMovesNoPositionOnTheAssignmentThatFollows() {
        IngestLoop<String, Summary> loop = loop(Duration.ofDays(1));
        ingests.commit = real -> {
            ingests.commit = Runnable::run;
            throw new IllegalStateException("a codec fails");
        };
        consumer.schedulePollTask(() -> {
            try {
                listener.onPartitionsRevoked(List.of(SECOND));
            } finally {
                TopicPartition third = new TopicPartition("t", 2);
                consumer.assign(List.of(FIRST, third));
                listener.onPartitionsAssigned(List.of(third));
            }
        });

        assertThatIllegalStateException().isThrownBy(loop::run).withMessage("a codec fails");

        assertThat(ingests.store.positions()).isEqualTo(Map.of("t-0", 0L, "t-1", 0L));
    }

    @Test
    void aRevokedPartitionIsLeftAloneThoughTheAssignmentShrinksOnlyLater() {
        IngestLoop<String, Summary> loop = loop(Duration.ofNanos(1));
        consumer.schedulePollTask(() -> listener.onPartitionsRevoked(List.of(SECOND)));
        consumer.schedulePollTask(() -> {
            consumer.assign(List.of(FIRST));
            listener.onPartitionsAssigned(List.of());
            consumer.addRecord(new ConsumerRecord<>("t", 0, 1, null, null));
        });
        consumer.schedulePollTask(loop::stop);

        loop.run();

        assertThat(ingests.rows()).containsExactly("a 3 3");
        assertThat(ingests.store.positions()).isEqualTo(Map.of("t-0", 2L, "t-1", 1L));
    }

    /** The new protocol does so when a member times out while an assignment is on its way. */
    @Test
    void aLossThatNamesSomePartitionsTakesThemAll() {
        IngestLoop<String, Summary> loop = loop(Duration.ofNanos(1));
        consumer.schedulePollTask(() -> {
            listener.onPartitionsLost(List.of(SECOND));
            consumer.assign(List.of());
        });
        consumer.scheduleNopPollTask();
        consumer.schedulePollTask(() -> {
            consumer.assign(List.of(SECOND));
            listener.onPartitionsAssigned(List.of(SECOND));
        });
        consumer.schedulePollTask(() -> consumer.addRecord(new ConsumerRecord<>("t", 1, 1, null, null)));
        consumer.schedulePollTask(loop::stop);

        loop.run();

        assertThat(ingests.rows()).containsExactly("a 3 3");
        assertThat(ingests.store.positions()).isEqualTo(Map.of("t-0", 1L, "t-1", 2L));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLossCommitsWhatNoOtherConsumerHas(boolean overtaken) {
        IngestLoop<String, Summary> loop = loop(Duration.ofDays(1));
        consumer.schedulePollTask(() -> {
            if (overtaken) {
                Aggregator<String> other = Aggregator.builder().build();
                other.offer("a", 1);
                ingests.store.commit(other.drain(), Map.of("t-0", 0L), Map.of("t-0", 1L));
            }
            listener.onPartitionsLost(List.of(FIRST, SECOND));
            loop.stop();
        });

        loop.run();

        assertThat(ingests.rows()).containsExactly(overtaken ? "a 1 1" : "a 2 2");
        assertThat(ingests.store.positions()).isEqualTo(Map.of("t-0", 1L, "t-1", overtaken ? 0L : 1L));
    }
}
