package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.KEY_AND_SUM;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.ownTable;
import static dev.upsum.postgres.Batches.store;
import static java.util.Comparator.naturalOrder;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Bucket;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** The settings of a server or of the driver change no answer. */
class SettingsTest {
    record Key(String name, LocalDate day, UUID id) {}

    private static final Instant START = Instant.parse("1890-01-01T00:00:00Z");
    private static final List<Key> KEYS = List.of(
            new Key("NULL", LocalDate.of(2025, 1, 2), new UUID(1, 2)),
            new Key(null, null, null),
            new Key("a\\'\0", LocalDate.MAX, null));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SET extra_float_digits = 0",
                "SET extra_float_digits = -15",
                "SET quote_all_identifiers = on",
                "SET bytea_output = escape",
                "SET array_nulls = off",
                "SET standard_conforming_strings = off",
                "SET TimeZone = 'Asia/Kolkata'",
                "SET default_transaction_isolation = serializable",
                "prepareThreshold=-1",
                "prepareThreshold=1",
                "prepareThreshold=0",
                "binaryTransfer=false",
                "preferQueryMode=simple",
                "preferQueryMode=extendedCacheEverything&prepareThreshold=1",
                "autosave=always",
                "stringtype=unspecified",
                "reWriteBatchedInserts=true"
            })
    void aTableIsCreatedWrittenAndReadExactly(String setting) throws SQLException {
        for (TestDatabase database : List.of(TestDatabase.plain(), TestDatabase.withHll())) {
            String upsert = ownTable(database);
            boolean ofServer = setting.startsWith("SET");
            try (Connection connection = (ofServer ? database : database.with(setting)).dataSource.getConnection()) {
                if (ofServer) {
                    Sql.execute(connection, setting);
                }
                DataSource dataSource = new SingleConnectionDataSource(connection, true);
                roundTrip(dataSource);
                UpsertSink.builder(dataSource, "own")
                        .createLedger()
                        .open(upsert, naturalOrder(), KEY_AND_SUM)
                        .write(batch(3, "a", "b", "c\0"));
            }
            assertThat(database.value("SELECT sum(total), (SELECT count(*) FROM upsum_rejected) FROM own"))
                    .isEqualTo("6|1");
        }
    }

    private static void roundTrip(DataSource dataSource) {
        AggregatorBuilder settings = Aggregator.builder().last().quantiles().distinct(Distinct.longIds());
        TimeSeriesAggregator<Key> series = settings.buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        TimeSeriesAggregator<Key> all = settings.buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        PostgresStoreBuilder<Bucket<Key>> builder = PostgresStore.builder(
                        dataSource, "t", KeyCodec.bucketed(KeyCodec.ofRecord(Key.class)))
                .createTable();
        builder.open(series);
        PostgresStore<Bucket<Key>> store = builder.open(series);
        try (Flusher<Bucket<Key>, Summary> flusher = manual(series, store).start()) {
            for (int i = 0; i < 4; i++) {
                flusher.flush();
                for (Key key : KEYS) {
                    series.at(START.plusSeconds(1_801L * i)).offerWithId(key, 1_766_728_800_123_456L + i, i);
                    all.at(START.plusSeconds(1_801L * i)).offerWithId(key, 1_766_728_800_123_456L + i, i);
                }
            }
            Bucket<Key> latest = new Bucket<>(KEYS.get(0), START.plusSeconds(3_600));
            assertThat(store.storedPlusLocal(latest, flusher))
                    .isEqualTo(all.snapshot().asMap().get(latest));
        }
        store.commit(series.drain(), Map.of(), Map.of("queue", 1L));

        assertThat(store.positions()).isEqualTo(Map.of("queue", 1L));
        assertThat(store.snapshot()).isEqualTo(all.snapshot());
        assertThat(StoredSeries.of(store).snapshot(Instant.MIN, Instant.MAX))
                .isEqualTo(all.snapshot(Instant.MIN, Instant.MAX));
        assertThat(StoredSeries.of(store).deleteBefore(Instant.MAX)).isEqualTo(6);
    }
}
