package dev.upsum;

import static dev.upsum.KilledService.CODEC;
import static dev.upsum.KilledService.WRITERS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.KilledService.Account;
import dev.upsum.KilledService.Moment;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kills a service again and again with SIGKILL. Each call that returned must be counted, and one under way wholly or not at all. */
class KilledJournalTest {
    private static final int KILLS = Integer.getInteger("journal.kills", 36);

    @TempDir
    Path directory;

    private final Random random = new Random(KILLS);

    /** For each life, how many calls of each writer had returned. */
    private final List<long[]> returned = new ArrayList<>();

    private record Row(long count, long sum, double min, double max) {
        Row plus(Row other) {
            return new Row(count + other.count, sum + other.sum, Math.min(min, other.min), Math.max(max, other.max));
        }
    }

    private void liveAndDie(Moment moment, String url, Runnable beforeKill) throws Exception {
        Path report = Files.write(directory.resolve("returned"), new byte[WRITERS * Long.BYTES]);
        Path errors = directory.resolve("errors.log");
        int countdown = random.nextInt(moment == Moment.DRAIN || moment == Moment.SEND ? 6 : 60);
        Process child = new ProcessBuilder(ChildJvm.command(
                        List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
                        KilledService.class,
                        "" + returned.size(),
                        moment.name(),
                        "" + countdown,
                        directory.resolve("journal").toString(),
                        report.toString(),
                        url))
                .redirectError(errors.toFile())
                .start();
        try {
            String line = CompletableFuture.supplyAsync(
                            () -> child.inputReader(UTF_8).lines().findFirst().orElse("ended"))
                    .completeOnTimeout("hung", 1, TimeUnit.MINUTES)
                    .get();
            assertThat(line)
                    .as("%s; it printed%n%s", moment, Files.readString(errors))
                    .isEqualTo("now");
            Thread.sleep(random.nextInt(moment == Moment.OFFER ? 500 : 20));
            beforeKill.run();
        } finally {
            child.destroyForcibly();
        }
        assertThat(child.waitFor())
                .as("ended by SIGKILL; it printed%n%s", Files.readString(errors))
                .isEqualTo(128 + 9);
        long[] calls = new long[WRITERS];
        ByteBuffer.wrap(Files.readAllBytes(report)).asLongBuffer().get(calls);
        returned.add(calls);
    }

    private void assertEveryLifeIsExact(Snapshot<Account, Summary> totals) {
        for (int life = 0; life < returned.size(); life++) {
            Map<Account, Row> found = new HashMap<>();
            for (int number = 0; number < KilledService.KEYS; number++) {
                Summary row = totals.asMap().get(new Account(life, number));
                if (row != null) {
                    found.put(new Account(life, number), new Row(row.count(), row.sumAsLong(), row.min(), row.max()));
                }
            }
            assertThat(possibleTotals(life).contains(found))
                    .as("the totals of life %d are those of its calls", life)
                    .isTrue();
        }
        assertThat(returned.stream().mapToLong(calls -> calls[0]).sum()).isGreaterThan(100);
    }

    /** The calls that returned, with each choice of those that may have been under way. */
    private List<Map<Account, Row>> possibleTotals(int life) {
        long[] calls = returned.get(life);
        Map<Account, Row> certain = new HashMap<>();
        for (int writer = 0; writer < WRITERS; writer++) {
            for (long number = 0; number < calls[writer]; number++) {
                add(certain, life, writer, number);
            }
        }
        return IntStream.range(0, 1 << WRITERS)
                .<Map<Account, Row>>mapToObj(choice -> {
                    Map<Account, Row> totals = new HashMap<>(certain);
                    IntStream.range(0, WRITERS)
                            .filter(writer -> (choice >> writer & 1) == 1)
                            .forEach(writer -> add(totals, life, writer, calls[writer]));
                    return totals;
                })
                .toList();
    }

    private static void add(Map<Account, Row> totals, int life, int writer, long number) {
        for (KilledService.Event event : KilledService.call(life, writer, number)) {
            totals.merge(
                    event.key(), new Row(1, event.value(), (double) event.value(), (double) event.value()), Row::plus);
        }
    }

    private Aggregator<Account> recovered() throws IOException {
        Aggregator<Account> totals = Aggregator.builder().build();
        Journal.open(totals, directory.resolve("journal"), CODEC).close();
        return totals;
    }

    @Test
    void withNoDatabaseTheJournalHasEveryCall() throws Exception {
        for (int life = 0; life < KILLS / 3; life++) {
            liveAndDie(List.of(Moment.OFFER, Moment.RECOVERY, Moment.CHECKPOINT).get(life % 3), "", () -> {});
        }

        assertEveryLifeIsExact(recovered().snapshot());
    }

    @Test
    void withPostgresGoingDownTheTableEndsExact() throws Exception {
        Prerequisites.require(ThrowawayPostgres.programs().isPresent(), ThrowawayPostgres.MISSING);
        try (ThrowawayPostgres postgres = ThrowawayPostgres.create("fsync = off")) {
            String url = postgres.url("postgres");
            for (int round = 0; round < KILLS / 12; round++) {
                liveAndDie(Moment.SEND, url, () -> {});
                liveAndDie(Moment.DRAIN, url, () -> {});
                liveAndDie(Moment.OFFER, url, postgres::crash);
                liveAndDie(Moment.CHECKPOINT, url, () -> {});
                liveAndDie(Moment.RECOVERY, url, () -> {});
                liveAndDie(Moment.OFFER, url, postgres::start);
                liveAndDie(Moment.SEND, url, () -> {});
                liveAndDie(Moment.CHECKPOINT, url, () -> {});
            }

            Aggregator<Account> last = Aggregator.builder().build();
            PostgresStore<Account> store = KilledService.store(url, last);
            assertThat(store.snapshot().size())
                    .as("keys that the killed stored themselves")
                    .isPositive();
            Journal journal = Journal.open(last, directory.resolve("journal"), CODEC);
            try (journal) {
                Flusher.builder(last, store).start().close();
            }
            assertEveryLifeIsExact(store.snapshot());
            assertThat(recovered().size()).isZero();
        }
    }

    @Test
    void aLogThatIsBufferedInTheProcessIsCaught() throws Exception {
        for (int life = 0; life < 2; life++) {
            liveAndDie(Moment.BUFFERED_OFFER, "", () -> {});
        }
        Aggregator<Account> totals = recovered();

        assertThatThrownBy(() -> assertEveryLifeIsExact(totals.snapshot()))
                .hasMessageContaining("are those of its calls");
    }
}
