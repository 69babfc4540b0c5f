package dev.upsum.kafka;

import static dev.upsum.kafka.Ingests.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.ChildJvm;
import dev.upsum.fixtures.ThrowawayPostgres;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Consumers in processes of their own join, are frozen and are killed while a producer commits and aborts. {@code -Dkafka.rounds} makes it longer. */
@Timeout(240)
class KilledConsumersTest {
    private static final int ROUNDS = Integer.getInteger("kafka.rounds", 1);

    @AutoClose
    private final Ingests ingests = new Ingests();

    private final List<Process> members = new ArrayList<>();
    private final Model model = new Model();
    private final Random random = new Random(1);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    private Path logs;

    private Topic topic;
    private Producer<String, String> producer;

    /** Its arguments are the broker, the topic and the database. It prints a line for each commit. */
    static final class Member {
        private Member() {}

        @SuppressWarnings("FutureReturnValueIgnored")
        public static void main(String[] arguments) throws InterruptedException {
            ProcessHandle.current()
                    .parent()
                    .orElseThrow()
                    .onExit()
                    .thenRun(() -> Runtime.getRuntime().halt(1));
            Map<String, Object> settings = Map.of(
                    "bootstrap.servers",
                    arguments[0],
                    "group.id",
                    arguments[1],
                    "enable.metrics.push",
                    false,
                    "session.timeout.ms",
                    1_000,
                    "heartbeat.interval.ms",
                    100,
                    "max.poll.interval.ms",
                    3_000,
                    "fetch.max.wait.ms",
                    20,
                    "partition.assignment.strategy",
                    CooperativeStickyAssignor.class.getName());
            Aggregator<String> sums = Aggregator.builder().build();
            KafkaIngest ingest = KafkaIngest.builder(
                            settings, sums, Ingests.open(ThrowawayPostgres.dataSource(arguments[2])))
                    .topics(arguments[1])
                    .every(Duration.ofMillis(200))
                    .start(
                            new StringDeserializer(),
                            new StringDeserializer(),
                            record -> Ingests.SUM.offer(record, sums));
            for (long told = 0; ingest.health().isRunning(); Thread.sleep(10)) {
                if (ingest.health().recordsStored() > told) {
                    told = ingest.health().recordsStored();
                    System.out.println(told);
                }
            }
        }
    }

    @AfterEach
    void killAll() {
        members.forEach(member -> member.destroyForcibly().onExit().join());
    }

    @Test
    void everyCommittedRecordCountsOnce() throws Exception {
        topic = new Topic(4);
        try (Producer<String, String> own = topic.transactional()) {
            producer = own;
            Process older = join();
            for (int round = 0; round < ROUNDS; round++) {
                Process newer = join();
                produceUntilItCommits(older);
                produceUntilItCommits(newer);

                signal("STOP", older);
                produceUntilEveryPartitionMoves();
                signal("CONT", older);
                produceUntilItCommits(older);

                older.destroyForcibly().onExit().join();
                produceUntilEveryPartitionMoves();
                older = newer;
            }
        }
        // Killed before it has written them, the broker can leave the transaction open for every consumer.
        topic.awaitMarkers();
        Topic.BROKER.crash();
        Topic.BROKER.start();
        topic.awaitLeader(topic.partitions - 1);
        topic.sendRandom(100, random, model);
        until(() -> {
            assertThat(members.get(members.size() - 1).isAlive())
                    .as("see %s", logs)
                    .isTrue();
            return ingests.store.positions().equals(topic.ends());
        });

        assertThat(ingests.rows()).isEqualTo(model.rows());
    }

    private Process join() throws IOException {
        String broker = topic.settings().get("bootstrap.servers").toString();
        // The server ends the transaction of a frozen member after a minute, unless it is told otherwise.
        String url = ingests.database.url + "&options=-c%20idle_in_transaction_session_timeout%3D1s";
        List<String> command =
                ChildJvm.command(List.of("-Xmx128m", "-XX:TieredStopAtLevel=1"), Member.class, broker, topic.name, url);
        members.add(new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.appendTo(
                        logs.resolve("members.log").toFile()))
                .start());
        return members.get(members.size() - 1);
    }

    private static void signal(String name, Process member) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + member.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    private void produceUntilItCommits(Process member) throws Exception {
        InputStream lines = member.getInputStream();
        lines.skipNBytes(lines.available());
        produceUntil(() -> {
            assertThat(member.isAlive()).isTrue();
            return lines.available() > 0;
        });
    }

    private void produceUntilEveryPartitionMoves() throws Exception {
        Map<String, Long> ends = topic.ends();
        produceUntil(() ->
                ingests.store.positions().entrySet().stream().allMatch(at -> at.getValue() > ends.get(at.getKey())));
    }

    private void produceUntil(Callable<Boolean> done) throws InterruptedException {
        until(() -> {
            boolean commits = random.nextInt(4) > 0;
            producer.beginTransaction();
            (commits ? model : new Model()).random(topic, 40, random).forEach(record -> {
                Future<?> unusedAsTheCommitWouldFail = producer.send(record);
            });
            producer.flush();
            if (commits) {
                producer.commitTransaction();
            } else {
                producer.abortTransaction();
            }
            return done.call();
        });
    }
}
