package dev.upsum.postgres;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;

/** The programs that {@link ProcessesTest} runs, and kills. */
final class Workers {
    private Workers() {}

    @SuppressWarnings("FutureReturnValueIgnored")
    public static void main(String[] arguments) throws Exception {
        ProcessHandle.current()
                .parent()
                .orElseThrow()
                .onExit()
                .thenRun(() -> Runtime.getRuntime().halt(1));
        DataSource dataSource = ThrowawayPostgres.dataSource(arguments[1]);
        switch (arguments[0]) {
            case "writer" -> write(dataSource, Path.of(arguments[2]), Long.parseLong(arguments[3]));
            case "spooler" -> spool(dataSource, Path.of(arguments[2]), Boolean.parseBoolean(arguments[3]));
            case "consumer" -> consume(dataSource, Long.parseLong(arguments[2]));
            default -> throw new IllegalArgumentException(arguments[0]);
        }
    }

    static PostgresStore<Long> open(DataSource dataSource, LongAggregator aggregator) {
        return PostgresStore.builder(dataSource, "totals", KeyCodec.longs())
                .createTable()
                .open(aggregator);
    }

    /** Offers random events and logs each, until told to stop. Three commits in four lose their connection. */
    private static void write(DataSource dataSource, Path log, long seed) throws Exception {
        LongAggregator events =
                Aggregator.builder().variance().distinct(Distinct.longIds()).buildForLongKeys();
        Commits commits = new Commits(dataSource);
        PostgresStore<Long> store = open(commits.dataSource, events);
        Random faults = new Random(seed);
        commits.commit = real -> List.of(
                        Commits.CUT_BEFORE,
                        Commits.cutDuring(faults.nextInt(300_000)),
                        Commits.CUT_AFTER,
                        Connection::commit)
                .get(faults.nextInt(4))
                .run(real);
        Random random = new Random(seed);
        try (Writer detail = Files.newBufferedWriter(log);
                Flusher<Long, Summary> flusher = Flusher.builder(events, store)
                        .every(Duration.ofMillis(20))
                        .backoff(Duration.ofMillis(5), Duration.ofMillis(100))
                        .closeWithin(Duration.ofMinutes(1))
                        .start()) {
            System.out.println("started");
            while (System.in.available() == 0) {
                for (int i = 0; i < 50; i++) {
                    long key = random.nextInt(1 + random.nextInt(40));
                    long value = random.nextLong(-1_000, 1_000);
                    long id = random.nextInt(50_000);
                    events.offerWithId(key, (double) value, id);
                    detail.write(key + "\t" + value + "\t" + id + "\n");
                }
                Thread.sleep(10);
            }
            System.out.println(flusher.health().failures());
        }
    }

    /** Delivers what is in the spool, then hangs just before or just after committing a batch of its own. */
    private static void spool(DataSource dataSource, Path directory, boolean commitFirst) {
        LongAggregator events = Aggregator.builder().buildForLongKeys();
        PostgresStore<Long> store = open(dataSource, events);
        AtomicBoolean replayed = new AtomicBoolean();
        Sink<Long, Summary> hanging = batch -> {
            if (!replayed.get() || commitFirst) {
                store.write(batch);
            }
            if (replayed.get()) {
                System.out.println("hanging");
                Thread.sleep(Long.MAX_VALUE);
            }
        };
        Flusher<Long, Summary> flusher = Flusher.builder(events, hanging)
                .spoolTo(directory, SnapshotCodec.of(KeyCodec.longs()))
                .start();
        flusher.flush();
        replayed.set(true);
        events.offer(1, commitFirst ? 100 : 1);
        flusher.flush();
    }

    /** Reads two partitions, in which the record at each offset is that offset, from the stored positions to {@code end}. */
    static void consume(DataSource dataSource, long end) {
        LongAggregator records = Aggregator.builder().buildForLongKeys();
        PostgresStore<Long> store = open(dataSource, records);
        Map<String, Long> at = store.positions();
        while (at.getOrDefault("even", 0L) < end) {
            long even = at.getOrDefault("even", 0L);
            long odd = at.getOrDefault("odd", 1L);
            for (int i = 0; i < 100; i += 2) {
                records.offer((even + i) % 7, even + i);
                records.offer((odd + i) % 7, odd + i);
            }
            Map<String, Long> next = Map.of("even", even + 100, "odd", odd + 100);
            try {
                store.commit(records.drain(), at, next);
                at = next;
            } catch (PositionConflictException e) {
                at = store.positions(); // the last commit of a killed consumer arrived after all
            }
        }
    }
}
