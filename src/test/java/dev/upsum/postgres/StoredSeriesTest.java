package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Bucket;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredSeriesTest {
    private TestDatabase database = TestDatabase.plain();
    private TimeSeriesAggregator<String> minutes;
    private PostgresStore<Bucket<String>> store;
    private StoredSeries<String> series;

    private void open(AggregatorBuilder settings) {
        minutes = settings.buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        store = PostgresStore.builder(database.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(minutes);
        series = StoredSeries.of(store);
    }

    private static Instant minute(long n) {
        return Instant.ofEpochSecond(60 * n);
    }

    @Test
    void bucketsOfAnotherLengthAreRefused() {
        open(Aggregator.builder());
        TimeSeriesAggregator<String> hours = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        hours.at(minute(0)).increment("a");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.commit(hours.drain(), Map.of(), Map.of("p0", 1L)))
                .withMessageContaining("PT1H");
        assertThat(store.snapshot().size()).isZero();
    }

    @Test
    void aFailedFlushLeavesEachEventInItsOwnBucket() {
        open(Aggregator.builder());
        try (Flusher<Bucket<String>, Summary> flusher =
                Flusher.builder(minutes, store).start()) {
            minutes.at(minute(0)).offer("a", 10);
            database.execute("ALTER TABLE t RENAME TO away");
            assertThatThrownBy(flusher::flush).isInstanceOf(FlushException.class);
            minutes.at(minute(1)).offer("a", 5);
            database.execute("ALTER TABLE away RENAME TO t");
        }
        assertThat(database.rows("SELECT extract(epoch FROM bucket)::int, sum FROM t ORDER BY 1"))
                .containsExactly("0|10", "60|5");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rangesReadAsTheyDoInMemory(boolean extension) {
        database = extension ? TestDatabase.withHll() : database;
        open(Aggregator.builder()
                .variance()
                .last()
                .distinct(Distinct.longIds())
                .quantiles()
                .retainDrained());
        List<String> keys = List.of("a", "", "b\0", "c\0");
        Random random = new Random(2);
        for (int event = 1; event <= 4_000; event++) {
            Instant time = Instant.ofEpochMilli(random.nextInt(1_200_000) - 600_000);
            minutes.at(time).offerWithId(keys.get(random.nextInt(4)), random.nextInt(2_000) - 100, random.nextInt(900));
            if (event % 1_000 == 0) {
                store.write(Batch.of(minutes.drain()));
            }
        }
        for (int range = 0; range < 8; range++) {
            Instant from = minute(-1 - random.nextInt(10)).plusNanos(random.nextInt(3) - 1);
            Instant to = minute(1 + random.nextInt(10)).plusNanos(random.nextInt(3) - 1);
            Map<String, Summary> all = series.snapshot(from, to).asMap();
            for (String key : keys) {
                assertAlike(series.get(key, from, to), minutes.get(key, from, to));
                assertAlike(all.get(key), minutes.get(key, from, to));
            }
            assertThat(series.top(2, Rank.MEAN, from, to).stream()
                            .map(Map.Entry::getKey)
                            .toList())
                    .isEqualTo(minutes.snapshot(from, to).top(2, Summary::mean).stream()
                            .map(Map.Entry::getKey)
                            .toList());
        }
    }

    private static void assertAlike(Summary stored, Summary expected) {
        assertThat(List.of(
                        stored.count(),
                        stored.sumAsLong(),
                        stored.min(),
                        stored.max(),
                        stored.lastValue(),
                        stored.lastTime()))
                .isEqualTo(List.of(
                        expected.count(),
                        expected.sumAsLong(),
                        expected.min(),
                        expected.max(),
                        expected.lastValue(),
                        expected.lastTime()));
        assertThat(stored.hllBytes()).isEqualTo(expected.hllBytes());
        assertThat(stored.quantiles(0.01, 0.5, 0.99)).isEqualTo(expected.quantiles(0.01, 0.5, 0.99));
        assertThat(stored.sampleVariance()).isCloseTo(expected.sampleVariance(), withinPercentage(1e-10));
    }

    @Test
    void rangesAreHalfOpenAndMayBeUnbounded() {
        open(Aggregator.builder());
        for (int i = 0; i < 3; i++) {
            minutes.at(minute(i)).offer("a", 1 << i);
        }
        store.write(Batch.of(minutes.drain()));

        assertThat(series.get("a", minute(0), minute(2)).sumAsLong()).isEqualTo(3);
        assertThat(series.get("a", Instant.MIN, Instant.MAX).sumAsLong()).isEqualTo(7);
        assertThat(series.get("b", Instant.MIN, Instant.MAX).count()).isZero();
        assertThat(series.series("a", minute(0).plusNanos(1), Instant.MAX)).containsOnlyKeys(minute(1), minute(2));
        assertThatIllegalArgumentException().isThrownBy(() -> series.snapshot(minute(1), minute(0)));
    }

    @Test
    void deletingOldBucketsDoesNotWaitForAWriter() throws Exception {
        open(Aggregator.builder());
        for (int i = 0; i < 4; i++) {
            minutes.at(minute(i)).increment("a");
        }
        store.write(Batch.of(minutes.drain()));
        try (Connection writer = database.dataSource.getConnection()) {
            writer.setAutoCommit(false);
            minutes.at(minute(0)).increment("a");
            store.commit(writer, minutes.drain(), Map.of(), Map.of());
            assertThat(series.deleteBefore(minute(3))).isEqualTo(2);
            writer.commit();
        }
        assertThat(series.deleteBefore(minute(3))).isEqualTo(1);
        assertThat(store.snapshot().asMap()).containsOnlyKeys(new Bucket<>("a", minute(3)));
    }

    record File(String bucket, String series, int score) {}

    @Test
    void aFieldMayBeNamedBucket() {
        TimeSeriesAggregator<File> files = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        PostgresStore<Bucket<File>> stored = PostgresStore.builder(
                        database.dataSource, "t", KeyCodec.bucketed(KeyCodec.ofRecord(File.class)))
                .createTable()
                .open(files);
        File file = new File("photos", null, 1);
        files.at(minute(0)).offer(file, 1);
        files.at(minute(1)).offer(file, 2);
        stored.write(Batch.of(files.drain()));

        assertThat(StoredSeries.of(stored)
                        .snapshot(minute(0), minute(2))
                        .asMap()
                        .get(file)
                        .sumAsLong())
                .isEqualTo(3);
        assertThat(database.rows("SELECT DISTINCT key_bucket FROM t")).containsExactly("photos");
    }
}
