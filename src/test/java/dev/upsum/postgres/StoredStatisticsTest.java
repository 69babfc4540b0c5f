package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.Together;
import dev.upsum.flush.Batch;
import java.time.Instant;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredStatisticsTest {
    private TestDatabase database = TestDatabase.plain();
    private Aggregator<String> aggregator;
    private PostgresStore<String> store;

    private void open(AggregatorBuilder settings) {
        aggregator = settings.build();
        store = PostgresStore.builder(database.dataSource, "t", KeyCodec.strings())
                .createTable()
                .open(aggregator);
    }

    private void flush() {
        store.write(Batch.of(aggregator.drain()));
    }

    private Summary flushedOneByOne(String key, double... values) {
        for (double value : values) {
            aggregator.offer(key, value);
            flush();
        }
        return store.get(key);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSummaryComesBackEqual(boolean extension) {
        database = extension ? TestDatabase.withHll() : database;
        open(Aggregator.builder().variance().last().distinct(Distinct.values()).quantiles());
        Random random = new Random(1);
        for (int key = 0; key < 200; key++) {
            for (int event = random.nextInt(300); event >= 0; event--) {
                aggregator.offer("whole" + key, random.nextLong() >> (key % 64));
                aggregator.offer("real" + key, Math.scalb(random.nextGaussian(), 10 * key - 1_070));
            }
        }
        Map<String, Summary> written = aggregator.snapshot().asMap();
        flush();

        assertThat(store.snapshot().asMap()).isEqualTo(written);
    }

    @Test
    void wholeSumsStayExactPastDoubleAndLong() {
        open(Aggregator.builder());
        aggregator.offer("odd", 9007199254740993L);
        aggregator.offer("wide", Long.MAX_VALUE);
        flush();
        aggregator.offer("odd", 2);
        aggregator.offer("wide", Long.MAX_VALUE);
        flush();

        assertThat(store.get("odd").sumAsLong()).isEqualTo(9007199254740995L);
        assertThat(database.value("SELECT sum FROM t WHERE key = 'wide'")).isEqualTo("18446744073709551614");
        assertThatThrownBy(store.get("wide")::sumAsLong).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void extremeValuesNeverFailABatch() {
        open(Aggregator.builder().variance().quantiles());
        Summary huge = flushedOneByOne("huge", 1e308, 1e308, -Double.MAX_VALUE, Double.MAX_VALUE);
        assertThat(huge.sum()).isInfinite();
        assertThat(huge.mean()).isEqualTo(5e307);
        assertThat(huge.sampleVariance()).isInfinite();
        assertThat(flushedOneByOne("huge", -1e308, -1e308, 0.5).sum()).isEqualTo(0.5);

        aggregator.offer("spread", -1e308);
        assertThat(flushedOneByOne("spread", 1e308, 1).sampleVariance()).isInfinite();
        assertThat(flushedOneByOne("tiny", Double.MIN_VALUE, Double.MIN_VALUE).sum())
                .isEqualTo(2 * Double.MIN_VALUE);
    }

    @Test
    void varianceSurvivesALargeMean() {
        open(Aggregator.builder().variance());

        assertThat(flushedOneByOne("a", 1e9 + 1, 1e9 + 2, 1e9 + 3).sampleVariance())
                .isEqualTo(1);
        assertThat(flushedOneByOne("b", 1e15 + 0.5, 1e15 + 1.5, 1e15 + 2.5).sampleVariance())
                .isEqualTo(1);
        assertThat(flushedOneByOne("same", 0.1, 0.1, 0.1).sampleVariance()).isZero();
    }

    @Test
    void varianceAndQuantilesMergeToWhatPostgresComputesFromTheEvents() {
        open(Aggregator.builder().variance().quantiles());
        database.execute(
                "CREATE TABLE events AS SELECT i, 1e6 + (i::bigint * i % 9973) AS near, (i::bigint * i % 9973) - 500 AS spread"
                        + " FROM generate_series(1, 5000) i");
        for (long i = 1; i <= 5_000; i++) {
            aggregator.offer("near", 1e6 + (double) (i * i % 9973));
            aggregator.offer("spread", i * i % 9973 - 500);
            if (i % 500 == 0) {
                flush();
            }
        }
        double variance = Double.parseDouble(database.value("SELECT var_samp(near) FROM events"));
        assertThat(store.get("near").sampleVariance()).isCloseTo(variance, withinPercentage(1e-10));
        for (double q : new double[] {0.01, 0.5, 0.99}) {
            String exact =
                    database.value("SELECT percentile_disc(" + q + ") WITHIN GROUP (ORDER BY spread) FROM events");
            assertThat(store.get("spread").quantile(q)).isCloseTo(Double.parseDouble(exact), withinPercentage(1));
        }
    }

    @Test
    void theLaterLastValueWinsWhicheverIsFlushedFirst() {
        Instant noon = Instant.parse("2026-01-01T12:00:00.002Z");
        AtomicReference<Instant> now = new AtomicReference<>(noon);
        open(Aggregator.builder().last().clock(now::get));
        flushedOneByOne("a", 1);
        now.set(noon.minusMillis(1));
        open(Aggregator.builder().last().clock(now::get));
        assertThat(flushedOneByOne("a", 2).lastValue()).isEqualTo(1);
        assertThat(store.get("a").lastTime()).isEqualTo(noon);
        now.set(noon);
        assertThat(flushedOneByOne("a", 3).lastValue()).isEqualTo(3);
        assertThat(database.value("SELECT last_time = '2026-01-01 12:00:00.002Z' FROM t"))
                .isEqualTo("t");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void distinctCountsMergeToTheBytesOfTheExtension(boolean extension) throws Exception {
        TestDatabase oracle = TestDatabase.withHll();
        database = extension ? oracle : database;
        AggregatorBuilder settings = Aggregator.builder().distinct(Distinct.longIds());
        open(settings);
        int[] sizes = {1, 150, 170, 700, 20_000};
        Together.run(2, writer -> {
            Aggregator<String> own = settings.build();
            for (int part = writer; part < 10; part += 2) {
                for (int size : sizes) {
                    for (long id = part; id < size; id += 10) {
                        own.offerWithId("n" + size, 1, id);
                    }
                }
                own.offer("no ids\0", 1);
                store.write(Batch.of(own.drain()));
            }
        });
        for (int size : sizes) {
            assertThat(database.value("SELECT hll FROM t WHERE key = 'n" + size + "'"))
                    .isEqualTo(oracle.value("SELECT ext.hll_add_agg(ext.hll_hash_bigint(i)) FROM generate_series(0, "
                            + (size - 1) + ") i"));
        }
        assertThat(store.get("n150").distinctCount()).isEqualTo(150);
        assertThat(store.get("no ids\0").distinctCount()).isZero();
        assertThat(database.value("SELECT pg_typeof(hll) FROM t")).isEqualTo(extension ? "ext.hll" : "bytea");
    }

    @Test
    void eachRankOrdersByItsOwnStatistic() {
        open(Aggregator.builder());
        flushedOneByOne("count", 1, 1, 1, 1, 1);
        flushedOneByOne("sum", 0, 40, 40, 40);
        flushedOneByOne("mean", 9, 80);
        flushedOneByOne("min", 10);
        flushedOneByOne("max", 100, -100);

        for (Rank rank : Rank.values()) {
            assertThat(store.top(1, rank).get(0).getKey()).isEqualToIgnoringCase(rank.name());
        }
        assertThat(store.top(9, Rank.SUM))
                .extracting(Map.Entry::getKey)
                .containsExactly("sum", "mean", "min", "count", "max");
        assertThatThrownBy(() -> store.top(-1, Rank.SUM)).isInstanceOf(IllegalArgumentException.class);
    }
}
