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
import dev.upsum.Summary;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.FlusherHealth;
import java.sql.Connection;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Whose fault an error is, and what becomes of the row. */
@Timeout(60)
class RefusedRowsTest {
    private final TestDatabase database = TestDatabase.plain();
    private final Aggregator<String> counts = Aggregator.builder().build();

    private UpsertSinkBuilder sink() {
        return UpsertSink.builder(database.dataSource, "own").createLedger();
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
}
