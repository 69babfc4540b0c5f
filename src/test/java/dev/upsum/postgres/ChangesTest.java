package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.KEY_AND_SUM;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.ownTable;
import static dev.upsum.postgres.Batches.store;
import static dev.upsum.postgres.Batches.table;
import static java.util.Comparator.naturalOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is stored, after the service or the database around it has changed. */
class ChangesTest {
    private static final Instant MIDNIGHT = Instant.parse("2025-06-02T00:00:00Z");
    private static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));
    private static final TimeBuckets DAYS = TimeBuckets.days(ZoneOffset.UTC);

    private final TestDatabase database = TestDatabase.plain();

    private PostgresStore<Bucket<String>> bucketed(String name, Drainable<Bucket<String>, Summary> aggregator) {
        return PostgresStore.builder(database.dataSource, name, KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(aggregator);
    }

    private static TimeSeriesAggregator<String> oneEventIn(TimeBuckets buckets) {
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(buckets);
        series.at(MIDNIGHT.plusSeconds(90)).increment("a");
        return series;
    }

    @Test
    void aTableTakesARollUpOnlyFromBucketsNoLonger() {
        PostgresStore<Bucket<String>> minutes = bucketed("minutes", oneEventIn(MINUTES));
        PostgresStore<Bucket<String>> days = bucketed("days", oneEventIn(DAYS));
        PostgresStore<Bucket<String>> daysOfNoSeries =
                bucketed("days", Aggregator.builder().build());
        UnaryOperator<Bucket<String>> regroup = bucket -> new Bucket<>("all", bucket.start());

        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> minutes.write(Batch.of(oneEventIn(DAYS).drain().rollUp(regroup))));
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> daysOfNoSeries.write(Batch.of(oneEventIn(MINUTES).drain())));
        days.write(Batch.of(oneEventIn(DAYS).drain().rollUp(regroup)));
        days.write(Batch.of(
                oneEventIn(MINUTES).drain().rollUp(bucket -> new Bucket<>("all", DAYS.startOf(bucket.start())))));

        assertThat(database.rows("SELECT key, count FROM days UNION ALL SELECT key, count FROM minutes"))
                .containsExactly("all|2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> oneEventIn(MINUTES).merge(days.snapshot()));
        assertThatNoException()
                .isThrownBy(() -> oneEventIn(TimeBuckets.of(Duration.ofDays(1))).merge(days.snapshot()));
    }

    @Test
    void aTableOfSummariesKeepsTheStartsThatARollUpOrAStoreGivesIt() {
        PostgresStore<Bucket<String>> minutes = bucketed("minutes", oneEventIn(MINUTES));
        PostgresStore<Bucket<String>> days = bucketed("days", oneEventIn(DAYS));
        Instant tokyosMidnight = MIDNIGHT.minus(Duration.ofHours(9));
        minutes.write(Batch.of(oneEventIn(MINUTES).drain()));

        days.write(Batch.of(oneEventIn(MINUTES).drain().rollUp(bucket -> new Bucket<>("tokyo", tokyosMidnight))));
        days.write(Batch.of(minutes.snapshot()));

        assertThat(days.snapshot().asMap())
                .containsOnlyKeys(new Bucket<>("tokyo", tokyosMidnight), new Bucket<>("a", MIDNIGHT.plusSeconds(60)));
    }

    @Test
    void aTableOfMeasuresTakesARollUpOnlyToItsOwnStarts() {
        Aggregate<Long, ?, Totals> measures = Aggregates.allOf(Measure.sumLong("tokens", Long::longValue));
        CustomTimeSeries<String, Long, Totals> minutes = Aggregator.builder().buildTimeSeries(MINUTES, measures);
        PostgresTable<Bucket<String>, Totals> days = PostgresStore.builder(
                        database.dataSource, "days", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .openFor(Aggregator.builder().buildTimeSeries(DAYS, measures));
        minutes.offer("a", 1L, MIDNIGHT.plusSeconds(90));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> days.write(Batch.of(minutes.drain().rollUp(bucket -> bucket))))
                .withMessageContaining("use TimeBuckets.regroup");
    }

    @Test
    void aTableOpensAndIsWrittenUnderEitherNameOfItsZone() {
        TimeBuckets before = TimeBuckets.days(ZoneId.of("Europe/Kiev"));
        TimeBuckets after = TimeBuckets.days(ZoneId.of("Europe/Kyiv"));
        bucketed("t", oneEventIn(before)).write(Batch.of(oneEventIn(after).drain()));
        bucketed("t", oneEventIn(after)).write(Batch.of(oneEventIn(before).drain()));

        assertThat(database.value("SELECT count, obj_description('t'::regclass) FROM t"))
                .startsWith("2|")
                .endsWith("Europe/Kiev");
        assertThatIllegalArgumentException().isThrownBy(() -> bucketed("t", oneEventIn(DAYS)));
    }

    @Test
    void aSpoolOrAnAggregatorThatTheStoreWouldRefuseForEverStopsTheStart(@TempDir Path spool) {
        SnapshotCodec<String, Summary> codec = SnapshotCodec.of(KeyCodec.strings());
        Aggregator<String> before = Aggregator.builder().build();
        before.offer("a", 5);
        manual(before, batch -> {
                    throw new IOException("the sink is down");
                })
                .spoolTo(spool, codec)
                .closeWithin(Duration.ofMillis(10))
                .start()
                .close();
        Aggregator<String> after = Aggregator.builder().quantiles().build();
        PostgresStore<String> newStore =
                table(database.dataSource, "after").createTable().open(after);

        assertThatIllegalArgumentException()
                .isThrownBy(manual(after, newStore).spoolTo(spool, codec)::start)
                .withMessageContainingAll("spool", "quantile");
        assertThatIllegalArgumentException().isThrownBy(manual(before, newStore)::start);

        manual(after, newStore).start().close();
        manual(before, store(database.dataSource, "before"))
                .spoolTo(spool, codec)
                .start()
                .close();
        assertThat(database.value("SELECT sum FROM before")).isEqualTo("5");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReplayIsSkippedAfterASecondLedgerHasAppearedEarlierOnTheSearchPath(boolean anotherSinkMadeIt) {
        String upsert = ownTable(database);
        TestDatabase first = TestDatabase.plain();
        DataSource both = database.with("currentSchema=" + first.schema() + "," + database.schema()).dataSource;
        Supplier<UpsertSink<String, Summary>> start =
                () -> UpsertSink.builder(both, "own").createLedger().open(upsert, naturalOrder(), KEY_AND_SUM);
        database.execute(UpsertSink.builder(database.dataSource, "own").ddl());
        Batch<String, Summary> spooled = batch(100, "a");
        start.get().write(spooled);

        store(both, "later");
        Batch<String, Summary> inTheSecondLedger = batch(10, "a");
        if (anotherSinkMadeIt) {
            UpsertSink.builder(first.dataSource, "own")
                    .createLedger()
                    .open(upsert, naturalOrder(), KEY_AND_SUM)
                    .write(inTheSecondLedger);
        }
        start.get().write(spooled);
        start.get().write(inTheSecondLedger);

        assertThat(first.rows("SELECT * FROM upsum_batches")).hasSize(anotherSinkMadeIt ? 1 : 0);
        assertThat(database.value("SELECT total FROM own")).isEqualTo("110");
    }

    @Test
    void aStoreOfTheSameNameFurtherAlongThePathIsNotTakenForTheSink() {
        String upsert = ownTable(database);
        TestDatabase further = TestDatabase.plain();
        database.execute(UpsertSink.builder(database.dataSource, "own").ddl());
        Batch<String, Summary> batch = batch(100, "a");
        store(further.dataSource, "own").write(batch);

        UpsertSink.builder(
                        database.with("currentSchema=" + database.schema() + "," + further.schema()).dataSource, "own")
                .open(upsert, naturalOrder(), KEY_AND_SUM)
                .write(batch);

        assertThat(database.value("SELECT total FROM own")).isEqualTo("100");
    }

    enum Plan {
        FREE,
        PAID
    }

    record Account(String name, Plan plan) {
        Account {
            name = name.toLowerCase(Locale.ROOT);
        }
    }

    private PostgresStore<Account> accounts() {
        Aggregator<Account> usage = Aggregator.builder().build();
        usage.offer(new Account("a", Plan.FREE), 1);
        usage.offer(new Account("b", Plan.FREE), 2);
        PostgresStore<Account> store = PostgresStore.builder(
                        database.dataSource, "accounts", KeyCodec.ofRecord(Account.class))
                .createTable()
                .open(usage);
        store.write(Batch.of(usage.drain()));
        return store;
    }

    @Test
    void aRenamedEnumConstantIsReportedWithItsTableColumnAndRemedy() {
        PostgresStore<Account> store = accounts();
        database.execute("UPDATE accounts SET plan = 'TRIAL' WHERE name = 'b'");

        for (Runnable read : List.<Runnable>of(store::snapshot, () -> store.top(5, Rank.SUM))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(read::run)
                    .withMessageContainingAll("\"accounts\"", "column plan", "TRIAL", "UPDATE");
        }
        assertThat(store.get(new Account("a", Plan.FREE)).count()).isEqualTo(1);
    }

    @Test
    void rowsThatAChangedRecordNowReadsAsOneKeyAreAddedUp() {
        PostgresStore<Account> store = accounts();
        database.execute("UPDATE accounts SET name = 'A' WHERE name = 'b'");

        assertThat(store.snapshot().asMap().get(new Account("a", Plan.FREE)).sumAsLong())
                .isEqualTo(3);
    }

    @Test
    void twoSinksOfOneNameWithALedgerEachBothGetEveryBatchAcrossRestarts() {
        TestDatabase further = TestDatabase.plain();
        DataSource both = database.with("currentSchema=" + database.schema() + "," + further.schema()).dataSource;
        database.execute(UpsertSink.builder(database.dataSource, "own").ddl());
        String nearUpsert = ownTable(database);
        Supplier<UpsertSink<String, Summary>> near =
                () -> UpsertSink.builder(both, "own").open(nearUpsert, naturalOrder(), KEY_AND_SUM);
        UpsertSink<String, Summary> far = UpsertSink.builder(further.dataSource, "own")
                .createLedger()
                .open(ownTable(further), naturalOrder(), KEY_AND_SUM);
        far.write(batch(1, "a"));

        UpsertSink<String, Summary> added = near.get();
        Batch<String, Summary> first = batch(10, "a");
        far.write(first);
        added.write(first);
        Batch<String, Summary> cutShort = batch(100, "a");
        far.write(cutShort);
        near.get().write(cutShort);

        assertThat(List.of(database.value("SELECT total FROM own"), further.value("SELECT total FROM own")))
                .containsExactly("110", "111");
    }
}
