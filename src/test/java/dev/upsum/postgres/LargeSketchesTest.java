package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.store;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.ChildJvm;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Batch;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.stream.LongStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Far more bytes of sketches pass through a store than its heap holds. */
@Timeout(240)
class LargeSketchesTest {
    private static final int HEAP_MEGABYTES = 64;
    private static final int IDS = 200_000;
    private static final Duration MINUTE = Duration.ofMinutes(1);

    /** Its arguments are the URL, log2m and the number of minutes. */
    static final class Client {
        private Client() {}

        static TimeSeriesAggregator<Long> series(int log2m) {
            return Aggregator.builder()
                    .distinct(Distinct.longIds().withLog2m(log2m))
                    .buildTimeSeries(TimeBuckets.of(MINUTE));
        }

        static PostgresStore<Bucket<Long>> open(DataSource dataSource, TimeSeriesAggregator<Long> series) {
            return PostgresStore.builder(dataSource, "t", KeyCodec.bucketed(KeyCodec.longs()))
                    .createTable()
                    .open(series);
        }

        /** Adds one new id to each minute, and reads all of them as one. */
        public static void main(String[] arguments) {
            TimeSeriesAggregator<Long> series = series(Integer.parseInt(arguments[1]));
            PostgresStore<Bucket<Long>> store = open(ThrowawayPostgres.dataSource(arguments[0]), series);
            for (int minute = 0; minute < Integer.parseInt(arguments[2]); minute++) {
                series.at(Instant.EPOCH.plus(MINUTE.multipliedBy(minute))).offerWithId(1L, 1, IDS + minute);
            }
            store.write(Batch.of(series.drain()));
            Summary all = StoredSeries.of(store).get(1L, Instant.MIN, Instant.MAX);
            System.out.println(all.count() + " " + Arrays.hashCode(all.hllBytes()));
        }
    }

    @ParameterizedTest
    @CsvSource({"14, 6500", "17, 800"})
    void withoutTheExtensionFullSketchesAreUpdatedAndMergedAFewAtATime(int log2m, int minutes) throws Exception {
        TestDatabase database = TestDatabase.plain();
        TimeSeriesAggregator<Long> oracle = Client.series(log2m);
        LongStream.range(0, IDS).forEach(id -> oracle.at(Instant.EPOCH).offerWithId(1L, 1, id));
        Client.open(database.dataSource, oracle).write(Batch.of(oracle.snapshot()));
        database.execute("""
                ALTER TABLE t ALTER hll SET STORAGE EXTERNAL;
                INSERT INTO t SELECT key, bucket + n * interval '1 minute', escaped_key, count, sum, min, max, hll
                FROM t, generate_series(1, %d) AS n""".formatted(minutes - 1));
        LongStream.range(IDS, IDS + minutes)
                .forEach(id -> oracle.at(Instant.EPOCH).offerWithId(1L, 1, id));
        assertThat(Long.parseLong(database.value("SELECT sum(length(hll)) FROM t")))
                .isGreaterThan(HEAP_MEGABYTES * 1_000_000L);

        assertThat(ChildJvm.run(
                        HEAP_MEGABYTES, Client.class, database.url, String.valueOf(log2m), String.valueOf(minutes)))
                .isEqualTo((IDS + 1L) * minutes + " "
                        + Arrays.hashCode(oracle.get(1L).hllBytes()));
        database.execute("DROP TABLE t");
    }
}
