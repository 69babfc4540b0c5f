package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.KEY_AND_SUM;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.store;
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
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of a row that has no partition, and how long it waits for one. */
@Timeout(60)
class MissingPartitionTest {
    private static final String BY_MONTH =
            "INSERT INTO monthly VALUES (?::date, ?) ON CONFLICT (month) DO UPDATE SET total = monthly.total + excluded.total";
    private static final Instant JUNE = Instant.parse("2025-06-02T00:00:00Z");

    private final TestDatabase database = TestDatabase.plain();
    private final Aggregator<String> counts = Aggregator.builder().build();
    private final TimeSeriesAggregator<String> series =
            Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));

    private UpsertSinkBuilder sink() {
        return UpsertSink.builder(database.dataSource, "own").createLedger();
    }

    private static void failAndWaitOut(ThrowingCallable write) throws InterruptedException {
        assertThatThrownBy(write).isInstanceOf(StoreException.class);
        Thread.sleep(200);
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

        failAndWaitOut(() -> sink.write(batch(40, "2025-06-01", "2025-07-01")));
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

        failAndWaitOut(write::run);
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

        failAndWaitOut(() -> sink.write(batch(40, "a")));
        sink.write(batch(40, "a"));

        assertThat(database.rows("SELECT key FROM upsum_rejected")).containsExactly("a");
        assertThatThrownBy(() -> sink.write(batch(1, "a"))).isInstanceOf(StoreException.class);
    }

    @Test
    void aWriteThatWasGivenUpDoesNotShortenTheWaitOfOtherRows() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);

        failAndWaitOut(() -> sink.write(batch(40, "2024-01-01")));

        assertThatThrownBy(() -> sink.write(batch(7, "2025-06-01"))).hasMessageContaining("create a partition");
        assertThat(database.rows("SELECT key FROM upsum_rejected")).isEmpty();
    }

    @Test
    void onceTheWaitIsOverItIsSetAsideAndTheNextBatchWaitsAfresh() throws Exception {
        createMonthlyWithMayAlone();
        UpsertSink<String, Summary> sink =
                sink().waitForPartitions(Duration.ofMillis(200)).open(BY_MONTH, naturalOrder(), KEY_AND_SUM);
        Batch<String, Summary> batch = batch(40, "2025-05-01", "2025-06-01");

        failAndWaitOut(() -> sink.write(batch));
        sink.write(batch);

        assertThat(database.rows("SELECT month, total, key FROM monthly, upsum_rejected"))
                .containsExactly("2025-05-01|40|2025-06-01");
        assertThatThrownBy(() -> sink.write(batch(1, "2025-07-01"))).isInstanceOf(StoreException.class);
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

    private PostgresStoreBuilder<Bucket<String>> partitionedWithJuneAlone(TimeSeriesAggregator<String> source) {
        PostgresStoreBuilder<Bucket<String>> builder =
                PostgresStore.builder(database.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()));
        database.execute(builder.ddl(source).replaceFirst("WITH \\(fillfactor[^;]*", "PARTITION BY RANGE (bucket)")
                + "CREATE TABLE june PARTITION OF t FOR VALUES FROM ('2025-06-01') TO ('2025-07-01')");
        return builder;
    }

    @Test
    void theOverflowIsSetAsideUntilAPartitionedTableHasADefaultPartition() {
        TimeSeriesAggregator<String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        PostgresStore<Bucket<String>> store = partitionedWithJuneAlone(capped).open(capped);
        database.execute("DROP TABLE IF EXISTS upsum_rejected");
        try (Flusher<Bucket<String>, Summary> flusher = manual(capped, store).start()) {
            List.of("a", "b", "c").forEach(capped.at(JUNE)::increment);
            flusher.flush();
            database.execute("CREATE TABLE rest PARTITION OF t DEFAULT");
            List.of("a", "b").forEach(capped.at(JUNE)::increment);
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

    private PostgresStore<Bucket<String>> waitingBrieflyForAnOldEvent() {
        series.at(Instant.EPOCH).increment("a");
        return partitionedWithJuneAlone(series)
                .createTable()
                .setAsideRefusedRows()
                .waitForPartitions(Duration.ofMillis(200))
                .open(series);
    }

    @Test
    void theWaitOfACommitWithoutPositionsGoesOnWhileOthersSucceed() throws Exception {
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();

        failAndWaitOut(() -> store.commit(series.snapshot(), Map.of(), Map.of()));
        store.commit(series.emptySnapshot(), Map.of(), Map.of());
        store.commit(series.snapshot(), Map.of(), Map.of());

        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void aWaitStaysOverIfTheCallerRollsBack() throws Exception {
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();
        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            Runnable commit = () -> store.commit(connection, series.snapshot(), Map.of(), Map.of("ours", 1L));

            failAndWaitOut(commit::run);
            commit.run();
            connection.rollback();
            commit.run();
            connection.commit();
        }

        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void commitsWithoutPositionsShareTheWaitOfAKeyButNotWithOtherKeys() throws Exception {
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();
        Runnable alone = () -> store.commit(series.snapshot(), Map.of(), Map.of());
        failAndWaitOut(alone::run);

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
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();
        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            Runnable commit = () -> store.commit(connection, series.snapshot(), Map.of(), Map.of("ours", 1L));
            failAndWaitOut(commit::run);
            commit.run();
            connection.commit();

            store.reset();

            assertThatThrownBy(commit::run).hasMessageContaining("create a partition");
        }
    }

    @Test
    void aPartitionThatCameEndsTheWaitOfSourcesThatTheRetryLeftOut() throws Exception {
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();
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
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();
        store.commit(series.emptySnapshot(), Map.of(), Map.of("idle", 7L));
        try (Connection connection = database.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            LongConsumer commitUpTo = next ->
                    store.commit(connection, series.snapshot(), store.positions(), Map.of("ours", next, "idle", 7L));

            failAndWaitOut(() -> commitUpTo.accept(1));
            commitUpTo.accept(1);
            connection.commit();

            assertThatThrownBy(() -> commitUpTo.accept(2)).hasMessageContaining("create a partition");
        }
    }

    @Test
    void theWaitOfACommitGoesOnWhileOtherSourcesMove() throws Exception {
        PostgresStore<Bucket<String>> store = waitingBrieflyForAnOldEvent();

        assertThatThrownBy(() -> store.commit(series.snapshot(), store.positions(), Map.of("ours", 1L)))
                .isInstanceOf(StoreException.class);
        store.commit(series.emptySnapshot(), Map.of(), Map.of("theirs", 1L));
        Thread.sleep(200);
        store.commit(series.snapshot(), store.positions(), Map.of("ours", 2L, "another", 1L));

        assertThat(database.rows("SELECT key FROM upsum_rejected")).hasSize(1);
    }

    @Test
    void aRoleThatMayCreateNothingSetsTheOverflowAsideInWhatTheDdlMade() {
        TimeSeriesAggregator<String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        partitionedWithJuneAlone(capped);
        TestDatabase service = database.asNewRole("service");
        database.execute("GRANT ALL ON ALL TABLES IN SCHEMA " + database.schema() + " TO "
                + service.value("SELECT current_user"));
        List.of("a", "b").forEach(capped.at(JUNE)::increment);

        PostgresStore.builder(service.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .open(capped)
                .write(Batch.of(capped.drain()));

        assertThat(database.rows("SELECT t.key, upsum_rejected.key FROM t, upsum_rejected"))
                .containsExactly("a|null");
    }
}
