package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Bucket;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.Together;
import dev.upsum.flush.Batch;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class OpeningTest {
    private TestDatabase database = TestDatabase.plain();
    private final Aggregator<String> counts = Aggregator.builder().build();

    private PostgresStoreBuilder<String> table(String name) {
        return PostgresStore.builder(database.dataSource, name, KeyCodec.strings());
    }

    private void assertUsable(PostgresStore<String> store) {
        counts.offer("a", 3);
        store.write(Batch.of(counts.drain()));
        assertThat(store.get("a").sumAsLong()).isEqualTo(3);
    }

    @Test
    void instancesMayCreateTheirTablesTogether() throws Exception {
        Together.run(8, instance -> table("t" + instance % 2).createTable().open(counts));

        assertThat(database.rows("SELECT tablename FROM pg_tables WHERE schemaname = current_schema"))
                .containsExactlyInAnyOrder("t0", "t1", "upsum_batches", "upsum_positions");
    }

    @Test
    void thePrintedDdlMakesATableThatOpens() {
        String ddl = table("t").ddl(counts);
        assertThatIllegalStateException()
                .isThrownBy(() -> table("t").open(counts))
                .withMessageContaining("does not exist");

        database.execute(ddl);

        assertUsable(table("t").open(counts));
    }

    @Test
    void aTableOfFormatOneStillOpensAndReads() {
        database.execute("""
                CREATE TABLE v1 (
                    key text, bucket timestamptz, escaped_key text, count bigint, sum numeric, min float8, max float8,
                    sum_squares numeric, last_value float8, last_time timestamptz, last_nanos numeric, hll bytea,
                    bins int[], bin_values float8[], bin_counts bigint[]);
                CREATE UNIQUE INDEX ON v1 (key, bucket, sha256(decode(escaped_key, 'escape'))) NULLS NOT DISTINCT;
                COMMENT ON TABLE v1 IS 'upsum format 1; key "key", "bucket", "escaped_key"; variance; last; \
                distinct longIds hll(11,5,-1,1); quantiles 0.01; buckets PT1M
                Any further line is the owner''s.';
                INSERT INTO v1 VALUES (NULL, 'epoch', '1=a%0000', 3, 6, 1, 3, 14, 3, 'epoch', 7, '\\x118b7f',
                    '{39481,39515,39536}', '{1.01,1.98,3.0}', '{1,1,1}')""");
        TimeSeriesAggregator<String> everything = Aggregator.builder()
                .variance()
                .last()
                .distinct(Distinct.longIds())
                .quantiles()
                .buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        List.of(1L, 2L, 3L)
                .forEach(value -> everything.at(Instant.EPOCH.plusNanos(7)).offer("a\0", value));

        PostgresStore<Bucket<String>> store = PostgresStore.builder(
                        database.dataSource, "v1", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(everything);

        assertThat(store.snapshot().asMap()).isEqualTo(everything.snapshot().asMap());
    }

    @Test
    void otherSettingsAreRefusedAtOpen() {
        table("t")
                .createTable()
                .open(Aggregator.builder()
                        .distinct(Distinct.longIds().withLog2m(11))
                        .quantiles()
                        .build());

        for (AggregatorBuilder other : List.of(
                Aggregator.builder().distinct(Distinct.longIds().withLog2m(13)).quantiles(),
                Aggregator.builder().distinct(Distinct.intIds()).quantiles(),
                Aggregator.builder().distinct(Distinct.longIds()).quantiles(0.02),
                Aggregator.builder().distinct(Distinct.longIds()).quantiles().variance(),
                Aggregator.builder().quantiles())) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> table("t").createTable().open(other.build()))
                    .withMessageContaining("distinct longIds hll(11,5,-1,1); quantiles 0.01");
        }
    }

    @Test
    void otherTimeBucketsAreRefusedAtOpen() {
        PostgresStoreBuilder<Bucket<String>> series = PostgresStore.builder(
                        database.dataSource, "t", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable();
        TimeBuckets minutes = TimeBuckets.of(Duration.ofMinutes(1));
        series.open(Aggregator.builder().buildTimeSeries(minutes));
        series.open(Aggregator.builder().buildTimeSeries(minutes.retain(Duration.ofDays(1))));
        series.open(Aggregator.builder().build());

        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> series.open(Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)))))
                .withMessageContaining("buckets PT1M");
    }

    @Test
    void aTableOfAnotherShapeIsRefusedAtOpen() {
        PostgresStore.builder(database.dataSource, "longs", KeyCodec.longs())
                .createTable()
                .open(Aggregator.builder().buildForLongKeys());
        List.of("no_column", "no_index")
                .forEach(name -> table(name).createTable().open(counts));
        database.execute(
                "CREATE TABLE foreign_one (key text); ALTER TABLE no_column DROP max; DROP INDEX no_index_key_sha256_idx");

        Map.of("longs", "bigint", "foreign_one", "comment", "no_column", "max is missing", "no_index", "unique index")
                .forEach((name, reason) -> assertThatIllegalArgumentException()
                        .isThrownBy(() -> table(name).createTable().open(counts))
                        .withMessageContaining(reason));
    }

    @Test
    void exactQuantilesAreRefusedAtOpen() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table("t")
                        .createTable()
                        .open(Aggregator.builder().exactQuantiles(10).build()))
                .withMessageContaining("use quantiles()");
    }

    @Test
    void aSnapshotWithOtherStatisticsIsRefused() {
        PostgresStore<String> store =
                table("t").createTable().open(Aggregator.builder().variance().build());
        counts.offer("a", 1);

        assertThatIllegalArgumentException().isThrownBy(() -> store.write(Batch.of(counts.drain())));
        assertThat(database.rows("SELECT * FROM upsum_batches")).isEmpty();
    }

    @Test
    void theLongestNamesStayApartAndLongerOnesAreRefused() {
        assertUsable(table("x".repeat(62) + "1").createTable().open(counts));
        assertUsable(table("x".repeat(62) + "2").createTable().open(counts));

        for (String name : List.of("x".repeat(64), "é".repeat(32), "", "a\0", "upsum_batches")) {
            assertThatIllegalArgumentException().isThrownBy(() -> table(name));
        }
    }

    @Test
    void aNamedSchemaHoldsTheTableAndItsLedger() {
        database.execute("CREATE SCHEMA \"My 'schema'\"");

        assertUsable(table("t").schema("My 'schema'").createTable().open(counts));

        assertThat(database.value("SELECT count(*) FROM \"My 'schema'\".upsum_batches"))
                .isEqualTo("1");
    }

    @Test
    void aDatabaseThatCannotHoldUnicodeIsRefused() {
        database.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0");
        database = TestDatabase.named("latin");

        assertThatIllegalStateException()
                .isThrownBy(() -> table("t").createTable().open(counts))
                .withMessageContaining("LATIN1");
    }

    @Test
    void aTableMadeWithoutTheExtensionKeepsWorkingWithItAndCanBeConverted() {
        Aggregator<String> visitors =
                Aggregator.builder().distinct(Distinct.longIds()).build();
        String ddl = table("t").ddl(visitors).replaceAll("\"test\\d+\"\\.", "");
        database = TestDatabase.withHll();
        database.execute(ddl);
        visitors.offerWithId("a", 1, 1);
        table("t").open(visitors).write(Batch.of(visitors.drain()));

        database.execute("ALTER TABLE t ALTER hll TYPE ext.hll(11,5,-1,1) USING hll::ext.hll");
        visitors.offerWithId("a", 1, 2);
        table("t").open(visitors).write(Batch.of(visitors.drain()));

        assertThat(database.value("SELECT ext.hll_cardinality(ext.hll_union_agg(hll)) FROM t"))
                .isEqualTo("2");
    }
}
