package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.Summary;
import dev.upsum.Together;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.sql.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ExactlyOnceTest {
    private static final Duration NEVER = Duration.ofDays(1);

    private final TestDatabase database = TestDatabase.plain();
    private final Commits commits = new Commits(database.dataSource);
    private final Aggregator<String> counts = Aggregator.builder().build();
    private final PostgresStore<String> store = open(commits.dataSource, "totals");

    private PostgresStore<String> open(DataSource dataSource, String table) {
        return PostgresStore.builder(dataSource, table, KeyCodec.strings())
                .createTable()
                .open(counts);
    }

    private static Flusher<String, Summary> manual(Aggregator<String> source, Sink<String, Summary> sink) {
        return Flusher.builder(source, sink).every(NEVER).backoff(NEVER, NEVER).start();
    }

    private HikariDataSource pool(int size, boolean autoCommit, String isolation) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(database.url);
        config.setMaximumPoolSize(size);
        config.setAutoCommit(autoCommit);
        config.setTransactionIsolation(isolation);
        return new HikariDataSource(config);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBatchWhoseConnectionIsCutAroundTheCommitIsStoredOnce(boolean committed) {
        try (Flusher<String, Summary> flusher = manual(counts, store)) {
            counts.offer("a", 10);
            commits.nextOnly(committed ? Commits.CUT_AFTER : Commits.CUT_BEFORE);
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            assertThat(store.get("a").count()).isEqualTo(committed ? 1 : 0);
            counts.offer("a", 5);
            assertThat(store.storedPlusLocal("a", flusher).sumAsLong()).isEqualTo(15);
            flusher.flush();
        }
        assertThat(database.rows("SELECT key, count, sum FROM totals")).containsExactly("a|2|15");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetryWaitsForItsEarlierTryAndActsOnItsOutcome(boolean earlierCommits) throws Exception {
        counts.offer("a", 10);
        Batch<String, Summary> batch = Batch.of(counts.drain());
        CompletableFuture<Void> retry = new CompletableFuture<>();
        commits.nextOnly(real -> {
            retry.completeAsync(
                    () -> {
                        store.write(batch);
                        return null;
                    },
                    task -> new Thread(task).start());
            database.awaitTrue("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted");
            (earlierCommits ? Commits.CUT_AFTER : Commits.CUT_BEFORE).run(real);
        });

        assertThatThrownBy(() -> store.write(batch)).isInstanceOf(StoreException.class);
        retry.get();

        assertThat(database.rows("SELECT count, sum FROM totals")).containsExactly("1|10");
    }

    @Test
    void batchesWrittenOutOfOrderAndTwiceAreEachStoredOnce() {
        List<Batch<String, Summary>> batches = new ArrayList<>();
        try (Flusher<String, Summary> flusher = manual(counts, batches::add)) {
            for (long value : new long[] {1, 10, 100}) {
                counts.offer("a", value);
                flusher.flush();
            }
        }
        List.of(2, 0, 2, 1, 0, 1).forEach(i -> store.write(batches.get(i)));

        assertThat(database.rows("SELECT count, sum FROM totals")).containsExactly("3|111");
        assertThat(database.rows("SELECT applied FROM upsum_batches")).containsExactly("{[1,4)}");
    }

    @Test
    void oneBatchCanGoToTwoTables() {
        counts.offer("a1", 1);
        counts.offer("a2", 2);
        Batch<String, Summary> batch = Batch.of(counts.drain());
        PostgresStore<String> letters = open(database.dataSource, "letters");
        for (int i = 0; i < 2; i++) {
            store.write(batch);
            letters.write(batch.withSnapshot(batch.snapshot().rollUp(key -> key.substring(0, 1))));
        }
        assertThat(database.rows("SELECT key, sum FROM totals ORDER BY key")).containsExactly("a1|1", "a2|2");
        assertThat(database.rows("SELECT key, sum FROM letters")).containsExactly("a|3");
    }

    @Test
    void aRestartDoesNotReuseIds() {
        for (int start = 0; start < 2; start++) {
            Aggregator<String> fresh = Aggregator.builder().build();
            try (Flusher<String, Summary> flusher = manual(fresh, open(database.dataSource, "totals"))) {
                fresh.offer("a", 7);
                flusher.flush();
            }
        }
        assertThat(database.rows("SELECT count, sum FROM totals")).containsExactly("2|14");
    }

    @Test
    void writersInOppositeOrdersDoNotDeadlockEvenOnAStrictPool() throws Exception {
        try (HikariDataSource pool = pool(2, false, "TRANSACTION_SERIALIZABLE")) {
            Together.run(2, writer -> {
                LongAggregator own = Aggregator.builder().buildForLongKeys();
                PostgresStore<Long> shared = PostgresStore.builder(pool, "shared", KeyCodec.longs())
                        .createTable()
                        .open(own);
                try (Flusher<Long, Summary> flusher =
                        Flusher.builder(own, shared).every(NEVER).start()) {
                    for (int flush = 0; flush < 100; flush++) {
                        for (long key = 1; key <= 1_000; key++) {
                            own.increment(writer == 0 ? key : 1_001 - key);
                        }
                        flusher.flush();
                    }
                }
            });
        }
        assertThat(database.rows("SELECT count, count(*) FROM shared GROUP BY 1"))
                .containsExactly("200|1000");
        assertThat(database.rows("SELECT applied FROM upsum_batches")).containsExactly("{[1,101)}", "{[1,101)}");
    }

    @Test
    void aPooledConnectionComesBackWithNoState() throws Exception {
        String state = "SELECT string_agg(name || '=' || setting, ',' ORDER BY name)"
                + " || (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory') FROM pg_settings";
        try (HikariDataSource pool = pool(1, true, "TRANSACTION_REPEATABLE_READ")) {
            List<String> before;
            try (Connection connection = pool.getConnection()) {
                Sql.execute(connection, "SET synchronous_commit = off");
                before = Sql.query(connection, state, List.of(), row -> row.getString(1));
            }
            Commits watched = new Commits(pool);
            watched.commit = real -> {
                assertThat(Sql.query(real, "SHOW synchronous_commit", List.of(), row -> row.getString(1)))
                        .containsExactly("on");
                real.commit();
            };
            counts.offer("a", 1);
            open(watched.dataSource, "pooled").write(Batch.of(counts.drain()));
            try (Connection connection = pool.getConnection()) {
                assertThat(Sql.query(connection, state, List.of(), row -> row.getString(1)))
                        .isEqualTo(before);
            }
        }
    }

    @Test
    void storedPlusLocalCountsABatchOnceOnEitherSideOfItsCommit() {
        Aggregator<String> retaining = Aggregator.builder().retainDrained().build();
        Semaphore paused = new Semaphore(0);
        Semaphore resume = new Semaphore(0);
        try (Flusher<String, Summary> flusher = manual(retaining, store)) {
            retaining.offer("a", 1);
            flusher.flush();
            retaining.offer("a", 10);
            commits.nextOnly(real -> {
                paused.release();
                resume.acquire();
                real.commit();
                paused.release();
                resume.acquire();
            });
            CompletableFuture<Void> flushing = CompletableFuture.runAsync(flusher::flush);
            paused.acquireUninterruptibly();
            retaining.offer("a", 100);
            long beforeCommit = store.storedPlusLocal("a", flusher).sumAsLong();
            resume.release();
            paused.acquireUninterruptibly();
            long afterCommit = store.storedPlusLocal("a", flusher).sumAsLong();
            resume.release();
            flushing.join();

            assertThat(List.of(
                            beforeCommit,
                            afterCommit,
                            store.storedPlusLocal("a", flusher).sumAsLong()))
                    .containsOnly(111L);
            assertThat(store.storedPlusLocal("absent", flusher).count()).isZero();
        }
    }

    @Test
    void storedPlusLocalIsExactWhileFlushesRaceIt() throws Exception {
        AtomicLong offered = new AtomicLong();
        AtomicBoolean done = new AtomicBoolean();
        try (HikariDataSource pool = pool(2, true, "TRANSACTION_READ_COMMITTED")) {
            PostgresStore<String> pooled = open(pool, "totals");
            try (Flusher<String, Summary> flusher = manual(counts, pooled)) {
                Together.run(2, role -> {
                    try {
                        while (!done.get() && flusher.health().deliveredBatches() < 300) {
                            if (role == 0) {
                                flusher.flush();
                            } else {
                                counts.increment("a");
                                assertThat(pooled.storedPlusLocal("a", flusher).count())
                                        .isEqualTo(offered.incrementAndGet());
                            }
                        }
                    } finally {
                        done.set(true);
                    }
                });
            }
        }
        assertThat(store.get("a").count()).isEqualTo(offered.get());
    }
}
