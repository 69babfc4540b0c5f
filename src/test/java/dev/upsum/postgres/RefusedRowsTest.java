package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.KEY_AND_SUM;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.ownTable;
import static dev.upsum.postgres.Batches.snapshot;
import static dev.upsum.postgres.Batches.store;
import static dev.upsum.postgres.Batches.table;
import static java.util.Comparator.naturalOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.WhenFull;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.FlusherHealth;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whose fault an error is, and what becomes of the row. */
@Timeout(60)
class RefusedRowsTest {
    private static final String BY_MONTH =
            "INSERT INTO monthly VALUES (?::date, ?) ON CONFLICT (month) DO UPDATE SET total = monthly.total + excluded.total";
    private static final Instant JUNE = Instant.parse("2025-06-02T00:00:00Z");

    private final TestDatabase database = TestDatabase.plain();
    private final Aggregator<String> counts = Aggregator.builder().build();

    private UpsertSinkBuilder sink() {
        return UpsertSink.builder(database.dataSource, "own").createLedger();
    }

    private void createMonthlyWithMayAlone() {
        database.execute("""
                CREATE TABLE monthly (month date PRIMARY KEY, total bigint CHECK (total > 0)) PARTITION BY RANGE (month);
                CREATE TABLE may PARTITION OF monthly FOR VALUES FROM ('2025-05-01') TO ('2025-06-01')""");
    }

    @Test
    void aRowWaitsForItsMissingPartitionButOneThatBreaksACheckDoesNot() {
        createMonthlyWithMayAlone();
        try (Flusher<String, Summary> flusher = manual(counts, sink().open(BY_MONTH, naturalOrder(), KEY_AND_SUM))
                .start()) {
            counts.offer("2025-05-01", -1);
            flusher.flush();
            counts.offer("2025-06-01", 40);
            assertThatThrownBy(flusher::flush).hasMessageContainingAll("2025-06-01", "PT10M");
            database.execute("CREATE TABLE june PARTITION OF monthly FOR VALUES FROM ('2025-06-01') TO ('2025-07-01')");
            counts.offer("2025-06-01", 2);
            flusher.flush();

            assertThat(flusher.health()).returns(1L, FlusherHealth::failures).returns(1L, FlusherHealth::rowsSetAside);
        }
        assertThat(database.rows("SELECT total, key FROM monthly, upsum_rejected"))
                .containsExactly("42|2025-05-01");
    }

    @Test
    void aCloseWithNothingOnDiskEndsTheWaitSoThatTheOtherRowsAreStored() {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink = sink().open(BY_MONTH, naturalOrder(), KEY_AND_SUM);
        try (Flusher<String, Summary> flusher = manual(
                        counts, batch -> sink.write(batch.withSnapshot(batch.snapshot())))
                .closeWithin(Duration.ofSeconds(10))
                .start()) {
            List.of("2025-05-01", "2025-06-01").forEach(month -> counts.offer(month, 40));
            assertThatThrownBy(flusher::flush).hasMessageContaining("create a partition");
            counts.offer("2025-07-01", 2);
        }

        assertThat(database.rows("SELECT month, total FROM monthly")).containsExactly("2025-05-01|40");
        assertThat(database.rows("SELECT key FROM upsum_rejected")).containsOnly("2025-06-01", "2025-07-01");
    }

    @Test
    void aSpooledBatchStopsWaitingAtACloseIfALaterOneCouldNotBeSpooled(@TempDir Path parent) throws IOException {
        createMonthlyWithMayAlone();
        Path spool = parent.resolve("spool");
        try (Flusher<String, Summary> flusher = manual(counts, sink().open(BY_MONTH, naturalOrder(), KEY_AND_SUM))
                .spoolTo(spool, SnapshotCodec.of(KeyCodec.strings()))
                .closeWithin(Duration.ofSeconds(10))
                .start()) {
            counts.offer("2025-06-01", 40);
            assertThatThrownBy(flusher::flush).hasMessageContaining("create a partition");
            Files.move(spool, parent.resolve("moved"));
            Files.createFile(spool);
            counts.offer("2025-05-01", 2);
        }

        assertThat(database.rows("SELECT total, key FROM monthly, upsum_rejected"))
                .containsExactly("2|2025-06-01");
    }

    @Test
    void theWaitEndsThoughEachTryIsANewBatch() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);

        assertThatThrownBy(() -> sink.write(batch(40, "2025-06-01", "2025-07-01")))
                .isInstanceOf(StoreException.class);
        Thread.sleep(200);
        sink.write(batch(2, "2025-05-01")); // another writer's success does not start it again
        sink.write(batch(40, "2025-06-01", "2025-07-01"));

        assertThat(database.rows("SELECT key FROM upsum_rejected"))
                .containsExactlyInAnyOrder("2025-06-01", "2025-07-01");
        assertThatThrownBy(() -> sink.write(batch(1, "2025-06-01"))).isInstanceOf(StoreException.class);
    }

    @Test
    void aPartitionThatCameInTimeIsWaitedForAgain() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);
        Runnable write = () -> sink.write(batch(40, "2025-06-01"));

        for (int tries = 0; tries < 12; tries++) {
            assertThatThrownBy(write::run).isInstanceOf(StoreException.class);
            database.execute("CREATE TABLE june PARTITION OF monthly FOR VALUES FROM ('2025-06-01') TO ('2025-07-01')");
            write.run();
            database.execute("DROP TABLE june");
            Thread.sleep(20);
        }

        assertThat(database.rows("SELECT key FROM upsum_rejected")).isEmpty();
    }

    @Test
    void eachBatchOfAFlusherHasAWaitOfItsOwn() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);
        try (Flusher<String, Summary> flusher = manual(counts, sink).start()) {
            for (int batch = 1; batch <= 3; batch++) {
                counts.increment("2025-06-01");
                assertThatThrownBy(flusher::flush).hasMessageContaining("create a partition");
                Thread.sleep(200);
                flusher.flush();
                assertThat(flusher.health().rowsSetAside()).isEqualTo(batch);
            }
        }
    }

    @Test
    void theWaitEndsThoughEachTryHasKeysThatEqualNoEarlierOnes() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<StringBuilder, Summary> sink = sink().waitForPartitions(Duration.ofMillis(200))
                .open(
                        BY_MONTH,
                        naturalOrder(),
                        (statement, month, summary) -> KEY_AND_SUM.bind(statement, month.toString(), summary));
        Runnable write = () -> sink.write(
                Batch.of(batch(40, "2025-05-01", "2025-06-01").snapshot().rollUp(StringBuilder::new)));

        assertThatThrownBy(write::run).isInstanceOf(StoreException.class);
        Thread.sleep(200);
        for (int tries = 1; tries < 10; tries++) {
            assertThatThrownBy(write::run).isInstanceOf(StoreException.class);
        }
        write.run();

        assertThat(database.rows("SELECT month, total, key FROM monthly, upsum_rejected"))
                .containsExactly("2025-05-01|40|2025-06-01");
    }

    @Test
    void theWaitEndsThoughEachTryIsANewBatchAtTheServersTime() throws Exception {
        database.execute("CREATE TABLE log (at timestamptz, name text, total bigint) PARTITION BY RANGE (at)");
        UpsertSink<String, Summary> sink = sink().waitForPartitions(Duration.ofMillis(200))
                .open("INSERT INTO log VALUES (now(), ?, ?)", naturalOrder(), KEY_AND_SUM);

        assertThatThrownBy(() -> sink.write(batch(40, "a"))).isInstanceOf(StoreException.class);
        Thread.sleep(200);
        sink.write(batch(40, "a"));

        assertThat(database.rows("SELECT key FROM upsum_rejected")).containsExactly("a");
        assertThatThrownBy(() -> sink.write(batch(1, "a"))).isInstanceOf(StoreException.class);
    }

    @Test
    void aWriteThatWasGivenUpDoesNotShortenTheWaitOfOtherRows() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);

        assertThatThrownBy(() -> sink.write(batch(40, "2024-01-01"))).isInstanceOf(StoreException.class);
        Thread.sleep(200);

        assertThatThrownBy(() -> sink.write(batch(7, "2025-06-01"))).hasMessageContaining("create a partition");
        assertThat(database.rows("SELECT key FROM upsum_rejected")).isEmpty();
    }

    @Test
    void onceTheWaitIsOverItIsSetAsideAndTheNextBatchWaitsAfresh() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);
        Batch<String, Summary> batch = batch(40, "2025-05-01", "2025-06-01");

        assertThatThrownBy(() -> sink.write(batch)).isInstanceOf(StoreException.class);
        Thread.sleep(200);
        sink.write(batch);

        assertThat(database.rows("SELECT month, total, key FROM monthly, upsum_rejected"))
                .containsExactly("2025-05-01|40|2025-06-01");
        assertThatThrownBy(() -> sink.write(batch(1, "2025-07-01"))).isInstanceOf(StoreException.class);
    }

    @Test
    void aMergeThatLosesARaceToInsertIsTriedAgain() throws Exception {
        ownTable(database);
        UpsertSink<String, Summary> sink = sink().open("""
                MERGE INTO own USING (VALUES (?, ?)) AS delta (name, total) ON own.name = delta.name
                WHEN MATCHED THEN UPDATE SET total = own.total + delta.total
                WHEN NOT MATCHED THEN INSERT VALUES (delta.name, delta.total)""", naturalOrder(), KEY_AND_SUM);
        try (Connection rival = database.dataSource.getConnection()) {
            rival.setAutoCommit(false);
            Sql.execute(rival, "INSERT INTO own VALUES ('a', 40)");
            CompletableFuture<Void> write = CompletableFuture.runAsync(() -> sink.write(batch(2, "a")));
            database.awaitTrue(
                    "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'transactionid' AND query LIKE 'MERGE%')");
            rival.commit();
            write.get();
        }
        assertThat(database.value("SELECT total, (SELECT count(*) FROM upsum_rejected) FROM own"))
                .isEqualTo("42|0");
    }

    @Test
    void aLoneRowThatMeetsItsPartitionBeingAttachedIsTriedAgain() throws Exception {
        createMonthlyWithMayAlone();
        database.execute(
                "CREATE TABLE rest PARTITION OF monthly DEFAULT; CREATE TABLE june (LIKE monthly INCLUDING ALL)");
        UpsertSink<String, Summary> sink = sink().open(BY_MONTH, naturalOrder(), KEY_AND_SUM);
        try (Connection admin = database.dataSource.getConnection()) {
            admin.setAutoCommit(false);
            Sql.execute(
                    admin,
                    "ALTER TABLE monthly ATTACH PARTITION june FOR VALUES FROM ('2025-06-01') TO ('2025-07-01')");
            CompletableFuture<Void> write = CompletableFuture.runAsync(() -> sink.write(batch(42, "2025-06-01")));
            database.awaitTrue(
                    "SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'rest'::regclass AND NOT granted)");
            admin.commit();
            write.get();
        }
        assertThat(database.rows("SELECT total, (SELECT count(*) FROM upsum_rejected) FROM june"))
                .containsExactly("42|0");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            22023 | INSERT INTO own SELECT name, total FROM (VALUES (?, ?)) AS v (name, total) WHERE now() AT TIME ZONE name IS NOT NULL | Mars/Olympus
            44000 | INSERT INTO without_mars VALUES (?, ?) | check option
            23505 | INSERT INTO own VALUES (?, ?) | duplicate key
            """)
    void aRowThatIsAtFaultForGoodIsSetAsideAlone(String sqlState, String upsert, String reason) {
        ownTable(database);
        database.execute(
                "CREATE VIEW without_mars AS SELECT * FROM own WHERE name NOT LIKE 'Mars%' WITH CHECK OPTION; INSERT INTO own VALUES ('Mars/Olympus', 0)");
        if (!sqlState.equals("23505")) {
            database.execute("DELETE FROM own");
        }

        sink().open(upsert, naturalOrder(), KEY_AND_SUM).write(batch(1, "Asia/Tokyo", "Mars/Olympus", "UTC"));

        assertThat(database.value("SELECT sum(total) FROM own")).isEqualTo("2");
        assertThat(database.rows("SELECT key, reason FROM upsum_rejected"))
                .singleElement()
                .asString()
                .startsWith("Mars/Olympus|")
                .containsIgnoringCase(reason);
    }

    @Test
    void healthCountsARowOnceThroughAWrapperAndALostAnswer() {
        Commits commits = new Commits(database.dataSource);
        UpsertSink<String, Summary> sink = UpsertSink.builder(commits.dataSource, "own")
                .createLedger()
                .open(ownTable(database), naturalOrder(), KEY_AND_SUM);
        try (Flusher<String, Summary> flusher = manual(
                        counts, batch -> sink.write(batch.withSnapshot(batch.snapshot())))
                .start()) {
            List.of("ok", "a\0", "b\0").forEach(counts::increment);
            for (Commits.Commit fault : List.of(Commits.CUT_BEFORE, Commits.CUT_AFTER)) {
                commits.nextOnly(fault);
                assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            }
            flusher.flush();

            assertThat(flusher.health().rowsSetAside()).isEqualTo(2);
        }
        assertThat(database.rows("SELECT * FROM upsum_rejected")).hasSize(2);
    }

    private void requireAKnownCustomer(String timing) {
        database.execute("CREATE TABLE customers (name text PRIMARY KEY); INSERT INTO customers VALUES ('a'), ('z');"
                + "ALTER TABLE t ADD FOREIGN KEY (key) REFERENCES customers " + timing);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "INITIALLY DEFERRED"})
    void aStoreNamesTheKeyThatHoldsUpItsBatch(String timing) {
        PostgresStore<String> store = store(database.dataSource, "t");
        requireAKnownCustomer(timing);
        try (Flusher<String, Summary> flusher = manual(counts, store).start()) {
            List.of("a", "stranger", "z").forEach(counts::increment);

            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);

            assertThat(flusher.health().lastFailure().orElseThrow())
                    .hasMessageContainingAll("the key stranger", "setAsideRefusedRows()");
            assertThat(store.snapshot().size()).isZero();
            database.execute("INSERT INTO customers VALUES ('stranger')");
        }
        assertThat(store.snapshot().total().count()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "INITIALLY DEFERRED"})
    void orSetsItsRowAsideInBatchesAndCommitsAlike(String timing) {
        PostgresStoreBuilder<String> builder = table(database.dataSource, "t").setAsideRefusedRows();
        database.execute(builder.ddl(counts));
        PostgresStore<String> store = builder.open(counts);
        requireAKnownCustomer(timing);
        try (Flusher<String, Summary> flusher = manual(counts, store).start()) {
            List.of("a", "stranger", "z").forEach(key -> counts.offer(key, 5));
            flusher.flush();

            assertThat(flusher.health()).returns(0L, FlusherHealth::failures).returns(1L, FlusherHealth::rowsSetAside);
        }
        store.commit(snapshot(5, "a", "stranger"), Map.of(), Map.of("queue", 1L));

        assertThat(database.rows("SELECT key, sum FROM t ORDER BY key")).containsExactly("a|10", "z|5");
        assertThat(store.positions()).isEqualTo(Map.of("queue", 1L));
        assertThat(database.rows("SELECT encode(summary, 'hex') FROM upsum_rejected WHERE key = 'stranger'"))
                .map(hex -> Summary.fromBytes(HexFormat.of().parseHex(hex)).sumAsLong())
                .containsExactly(5L, 5L);
    }

    private PostgresStoreBuilder<Bucket<String>> partitionedWithJuneAlone(TimeSeriesAggregator<String> series) {
        PostgresStoreBuilder<Bucket<String>> builder =
                PostgresStore.builder(database.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()));
        database.execute(builder.ddl(series).replaceFirst("WITH \\(fillfactor[^;]*", "PARTITION BY RANGE (bucket)")
                + "CREATE TABLE june PARTITION OF t FOR VALUES FROM ('2025-06-01') TO ('2025-07-01')");
        return builder;
    }

    @Test
    void theOverflowIsSetAsideUntilAPartitionedTableHasADefaultPartition() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = partitionedWithJuneAlone(series).open(series);
        database.execute("DROP TABLE IF EXISTS upsum_rejected");
        try (Flusher<Bucket<String>, Summary> flusher = manual(series, store).start()) {
            List.of("a", "b", "c").forEach(series.at(JUNE)::increment);
            flusher.flush();
            database.execute("CREATE TABLE rest PARTITION OF t DEFAULT");
            List.of("a", "b").forEach(series.at(JUNE)::increment);
            flusher.flush();

            assertThat(flusher.health().rowsSetAside()).isEqualTo(1);
        }
        assertThat(List.of(
                        store.get(new Bucket<>("a", JUNE)).count(),
                        store.snapshot().overflow().count()))
                .containsExactly(2L, 1L);
        assertThat(database.value("SELECT key, value FROM upsum_rejected")).startsWith("null|Summary[count=2");
    }

    @Test
    void aStoreThatSetsRowsAsideWaitsForTheirPartitionToo() {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStoreBuilder<Bucket<String>> builder =
                partitionedWithJuneAlone(series).createTable().setAsideRefusedRows();
        series.at(Instant.EPOCH).increment("a");
        Batch<Bucket<String>, Summary> batch = Batch.of(series.drain());

        assertThatThrownBy(() -> builder.open(series).write(batch)).hasMessageContaining("create a partition");
        builder.waitForPartitions(Duration.ZERO).open(series).write(batch);

        assertThat(database.rows("SELECT * FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void theWaitOfASpooledBatchGoesOnAcrossRestarts(@TempDir Path spool) throws IOException {
        createMonthlyWithMayAlone();
        Runnable shortJob = () -> manual(counts, sink().open(BY_MONTH, naturalOrder(), KEY_AND_SUM))
                .spoolTo(spool, SnapshotCodec.of(KeyCodec.strings()))
                .closeWithin(Duration.ofSeconds(1))
                .start()
                .close();
        List.of("2025-05-01", "2025-06-01").forEach(counts::increment);
        shortJob.run();
        shortJob.run();
        assertThat(database.rows("SELECT * FROM monthly")).isEmpty();
        try (Stream<Path> files = Files.list(spool)) {
            for (Path file : files.toList()) {
                Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofMinutes(11))));
            }
        }

        manual(counts, sink().open(BY_MONTH, naturalOrder(), KEY_AND_SUM))
                .spoolTo(spool, SnapshotCodec.of(KeyCodec.strings()))
                .start()
                .close();

        assertThat(database.rows("SELECT month, key FROM monthly, upsum_rejected"))
                .containsExactly("2025-05-01|2025-06-01");
    }

    private PostgresStore<Bucket<String>> waitingBrieflyForTheEventOf(TimeSeriesAggregator<String> series) {
        series.at(Instant.EPOCH).increment("a");
        return partitionedWithJuneAlone(series)
                .createTable()
                .setAsideRefusedRows()
                .waitForPartitions(Duration.ofMillis(200))
                .open(series);
    }

    @Test
    void theWaitOfACommitWithoutPositionsGoesOnWhileOthersSucceed() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);

        assertThatThrownBy(() -> store.commit(series.snapshot(), Map.of(), Map.of()))
                .isInstanceOf(StoreException.class);
        Thread.sleep(200);
        store.commit(series.emptySnapshot(), Map.of(), Map.of());
        store.commit(series.snapshot(), Map.of(), Map.of());

        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void aWaitStaysOverIfTheCallerRollsBack() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);
        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            Runnable commit = () -> store.commit(connection, series.snapshot(), Map.of(), Map.of("ours", 1L));

            assertThatThrownBy(commit::run).isInstanceOf(StoreException.class);
            Thread.sleep(200);
            commit.run();
            connection.rollback();
            commit.run();
            connection.commit();
        }

        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void commitsWithoutPositionsShareTheWaitOfAKeyButNotWithOtherKeys() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);
        Runnable alone = () -> store.commit(series.snapshot(), Map.of(), Map.of());
        assertThatThrownBy(alone::run).isInstanceOf(StoreException.class);
        Thread.sleep(200);

        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            store.commit(connection, series.snapshot(), Map.of(), Map.of());
            store.commit(connection, series.snapshot(), Map.of(), Map.of());
            connection.commit();
        }
        alone.run();
        alone.run();
        series.at(Instant.EPOCH).increment("b");

        assertThatThrownBy(alone::run).hasMessageContaining("create a partition");
        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(4);
    }

    @Test
    void aResetForgetsTheWaitsOfItsPositions() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);
        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            Runnable commit = () -> store.commit(connection, series.snapshot(), Map.of(), Map.of("ours", 1L));
            assertThatThrownBy(commit::run).isInstanceOf(StoreException.class);
            Thread.sleep(200);
            commit.run();
            connection.commit();

            store.reset();

            assertThatThrownBy(commit::run).hasMessageContaining("create a partition");
        }
    }

    @Test
    void aPartitionThatCameEndsTheWaitOfSourcesThatTheRetryLeftOut() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);
        assertThatThrownBy(() -> store.commit(series.snapshot(), Map.of(), Map.of("a", 1L, "b", 1L)))
                .isInstanceOf(StoreException.class);
        database.execute("CREATE TABLE old PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2000-01-01')");
        store.commit(series.drain(), Map.of(), Map.of("a", 1L));
        Thread.sleep(200);
        series.at(JUNE.minus(Duration.ofDays(30))).increment("a");

        assertThatThrownBy(() -> store.commit(series.snapshot(), store.positions(), Map.of("b", 1L)))
                .hasMessageContaining("create a partition");
    }

    @Test
    void aSourceThatStandsStillDoesNotPassOneCommitsWaitOnToTheNext() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);
        store.commit(series.emptySnapshot(), Map.of(), Map.of("idle", 7L));
        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            LongConsumer commitUpTo = next ->
                    store.commit(connection, series.snapshot(), store.positions(), Map.of("ours", next, "idle", 7L));

            assertThatThrownBy(() -> commitUpTo.accept(1)).isInstanceOf(StoreException.class);
            Thread.sleep(200);
            commitUpTo.accept(1);
            connection.commit();

            assertThatThrownBy(() -> commitUpTo.accept(2)).hasMessageContaining("create a partition");
        }
    }

    @Test
    void theWaitOfACommitGoesOnWhileOtherSourcesMove() throws Exception {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = waitingBrieflyForTheEventOf(series);

        assertThatThrownBy(() -> store.commit(series.snapshot(), store.positions(), Map.of("ours", 1L)))
                .isInstanceOf(StoreException.class);
        store.commit(series.emptySnapshot(), Map.of(), Map.of("theirs", 1L));
        Thread.sleep(200);
        store.commit(series.snapshot(), store.positions(), Map.of("ours", 2L, "another", 1L));

        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void aRoleThatMayCreateNothingSetsTheOverflowAsideInWhatTheDdlMade() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        partitionedWithJuneAlone(series);
        TestDatabase service = database.asNewRole("service");
        database.execute("GRANT ALL ON ALL TABLES IN SCHEMA " + database.schema() + " TO "
                + service.value("SELECT current_user"));
        List.of("a", "b").forEach(series.at(JUNE)::increment);

        PostgresStore.builder(service.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .open(series)
                .write(Batch.of(series.drain()));

        assertThat(database.rows("SELECT t.key, upsum_rejected.key FROM t, upsum_rejected"))
                .containsExactly("a|null");
    }
}
