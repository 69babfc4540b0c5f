package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.store;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** {@code storedPlusLocal} with a flusher or a server that is not the table's. */
class LiveTotalsTest {
    private static final Instant MIDNIGHT = Instant.parse("2025-06-02T00:00:00Z");
    private static final TimeBuckets HOURS = TimeBuckets.hours(ZoneOffset.UTC);

    private final TestDatabase database = TestDatabase.plain();
    private final Aggregator<String> counts = Aggregator.builder().build();

    private void storeAHundredAndHoldFifty(Flusher<String, Summary> flusher) {
        counts.offer("a", 100);
        flusher.flush();
        counts.offer("a", 50);
    }

    private long throughARollUp(TimeBuckets stored) {
        PostgresStore<Bucket<String>> store = PostgresStore.builder(
                        database.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(Aggregator.builder().buildTimeSeries(stored));
        TimeSeriesAggregator<String> hourly = Aggregator.builder().buildTimeSeries(HOURS);
        Instant time = MIDNIGHT.plus(Duration.ofHours(13));
        try (Flusher<Bucket<String>, Summary> flusher = manual(
                        hourly,
                        batch -> store.write(batch.withSnapshot(batch.snapshot()
                                .rollUp(hour -> new Bucket<>(hour.key(), stored.startOf(hour.start()))))))
                .start()) {
            hourly.at(time).offer("a", 100);
            flusher.flush();
            hourly.at(time).offer("a", 50);
            return store.storedPlusLocal(new Bucket<>("a", stored.startOf(time)), flusher)
                    .sumAsLong();
        }
    }

    @Test
    void aDailyTableRefusesAnHourlyFlusher() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> throughARollUp(TimeBuckets.days(ZoneOffset.UTC)))
                .withMessageContaining("Hours");
        assertThat(database.value("SELECT sum FROM t")).isEqualTo("150");
    }

    @Test
    void aTimeThatStartsNoBucketIsRefusedOfASeriesAndIsAKeyLikeAnyOtherElsewhere() {
        TimeSeriesAggregator<String> hourly = Aggregator.builder().buildTimeSeries(HOURS);
        Aggregator<Bucket<String>> ownTimes = Aggregator.builder().build();
        PostgresStore<Bucket<String>> store = PostgresStore.builder(
                        database.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(hourly);
        Bucket<String> key = new Bucket<>("a", MIDNIGHT.plusSeconds(5));
        try (Flusher<Bucket<String>, Summary> ofSeries = manual(hourly, store).start();
                Flusher<Bucket<String>, Summary> ofKeys =
                        manual(ownTimes, store).start()) {
            ownTimes.offer(key, 100);
            ofKeys.flush();
            ownTimes.offer(key, 50);

            assertThat(store.storedPlusLocal(key, ofKeys).sumAsLong()).isEqualTo(150);
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> store.storedPlusLocal(key, ofSeries))
                    .withMessageContaining("pass " + MIDNIGHT);
        }
    }

    @Test
    void theSameHoursByAnotherNameAreAccepted() {
        assertThat(throughARollUp(TimeBuckets.of(Duration.ofHours(1)))).isEqualTo(150);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherTablesFlusherIsRefusedAndItsOwnWorksThroughAnyStoreOfTheTable(boolean wrapped) {
        PostgresStore<String> store = store(database.dataSource, "t");
        PostgresStore<String> other = store(database.dataSource, "other");
        try (Flusher<String, Summary> flusher =
                manual(counts, wrapped ? batch -> store.write(batch) : store).start()) {
            if (!wrapped) {
                assertThatIllegalArgumentException().isThrownBy(() -> other.storedPlusLocal("a", flusher));
            }
            assertThat(store.storedPlusLocal("a", flusher).count()).isZero();
            storeAHundredAndHoldFifty(flusher);

            assertThatIllegalArgumentException()
                    .isThrownBy(() -> other.storedPlusLocal("a", flusher))
                    .withMessageContaining("other");
            assertThat(store.storedPlusLocal("a", flusher).sumAsLong()).isEqualTo(150);
            assertThat(store(database.dataSource, "t")
                            .storedPlusLocal("a", flusher)
                            .sumAsLong())
                    .isEqualTo(150);
        }
    }

    @Test
    void aSinkThatGivesEachStoreOnlyItsOwnKeysStillWorks() {
        Map<String, PostgresStore<String>> stores =
                Map.of("a", store(database.dataSource, "of_a"), "b", store(database.dataSource, "of_b"));
        Sink<String, Summary> routing = batch -> batch.snapshot()
                .asMap()
                .forEach((key, summary) -> stores.get(key)
                        .write(batch.withSnapshot(Snapshot.of(
                                Map.of(key, summary), summary.statistics().empty()))));
        try (Flusher<String, Summary> flusher = manual(counts, routing).start()) {
            storeAHundredAndHoldFifty(flusher);
            counts.offer("b", 7);
            assertThat(stores.get("b").storedPlusLocal("b", flusher).sumAsLong())
                    .isEqualTo(7);
            flusher.flush();
            counts.offer("b", 1);
            flusher.flush();

            assertThat(stores.get("a").storedPlusLocal("a", flusher).sumAsLong())
                    .isEqualTo(150);
        }
    }

    /** During every read of the table a batch without the open bucket is delivered, and perhaps once also one with it. */
    @ParameterizedTest
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    @CsvSource({"false, false", "false, true", "true, true"})
    void anOpenBucketCountsOnceWhateverIsDeliveredMeanwhile(boolean sinkSkipsOthers, boolean thenFlushes) {
        TimeSeriesAggregator<String> hourly =
                Aggregator.builder().clock(() -> MIDNIGHT).buildTimeSeries(HOURS);
        ThreadLocal<Runnable> beforeConnection = ThreadLocal.withInitial(() -> () -> {});
        DataSource watched = new DelegatingDataSource(database.dataSource) {
            @Override
            public Connection getConnection() throws SQLException {
                beforeConnection.get().run();
                return super.getConnection();
            }
        };
        PostgresStore<Bucket<String>> store = PostgresStore.builder(watched, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(hourly);
        Bucket<String> open = new Bucket<>("a", MIDNIGHT);
        Sink<Bucket<String>, Summary> sink = batch -> {
            if (!sinkSkipsOthers || batch.snapshot().asMap().containsKey(open)) {
                store.write(batch);
            }
        };
        try (Flusher<Bucket<String>, Summary> flusher = manual(hourly, sink)
                .onlyClosedBuckets(Duration.ZERO)
                .whenKeysReach(1)
                .start()) {
            hourly.offer("a", 100);
            flusher.flush();
            hourly.offer("a", 50);
            AtomicInteger reads = new AtomicInteger();
            beforeConnection.set(() -> {
                assertThat(reads.incrementAndGet()).isLessThan(4);
                long delivered = flusher.health().deliveredBatches();
                hourly.at(MIDNIGHT.minusSeconds(1)).offer("closed", 1);
                while (flusher.health().deliveredBatches() == delivered) {
                    Thread.onSpinWait();
                }
                if (thenFlushes && reads.get() == 1) {
                    flusher.flush();
                }
            });

            assertThat(store.storedPlusLocal(open, flusher).sumAsLong()).isEqualTo(150);
            beforeConnection.remove();
            assertThat(TimeBuckets.days(ZoneOffset.UTC)
                            .regroup(store.snapshot())
                            .asMap()
                            .get(open)
                            .sumAsLong())
                    .isEqualTo(thenFlushes ? 150 : 100);
        }
    }
}
