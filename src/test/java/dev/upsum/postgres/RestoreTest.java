package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.PLAIN;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.snapshot;
import static dev.upsum.postgres.Batches.store;
import static dev.upsum.postgres.Batches.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.LoggedWarnings;
import dev.upsum.Summary;
import dev.upsum.flush.Batch;
import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A consumer's table and its positions, when somebody changes one without the other. */
@Timeout(60)
class RestoreTest {
    private final TestDatabase database = TestDatabase.plain();
    private final PostgresStore<String> store = store(database.dataSource, "t");

    /** Reads a queue that holds this many messages of 10, and returns the stored total. */
    private static long consume(PostgresStore<String> store, long messages) {
        Map<String, Long> at = store.positions();
        for (long next = at.getOrDefault("queue", 0L) + 1; next <= messages; next++) {
            store.commit(snapshot(10, "a"), at, Map.of("queue", next));
            at = Map.of("queue", next);
        }
        return store.get("a").sumAsLong();
    }

    @Test
    void rowsWithoutPositionsGetOneWarning() {
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            consume(store, 3);
            consume(store, 3);
            assertThat(warnings.messages()).isEmpty();
            database.execute("DROP TABLE upsum_positions, upsum_batches");

            assertThat(consume(store(database.dataSource, "t"), 5)).isEqualTo(80);
            assertThat(warnings.messages()).singleElement().asString().contains("\"t\"", "no positions", "reset()");
        }
    }

    @Test
    void orAreRefusedUntilTheStoreIsReset() {
        PostgresStore<String> strict =
                table(database.dataSource, "t").refuseRowsWithoutPositions().open(PLAIN);
        consume(strict, 3);
        database.execute("DELETE FROM upsum_positions");

        assertThatIllegalStateException().isThrownBy(strict::positions);
        assertThatIllegalStateException()
                .isThrownBy(() -> strict.commit(snapshot(10, "a"), Map.of(), Map.of("queue", 1L)));
        assertThat(strict.get("a").sumAsLong()).isEqualTo(30);

        strict.reset();
        assertThat(consume(strict, 5)).isEqualTo(50);
    }

    @Test
    void aTruncateKeepsThePositionsAndAResetForgetsThoseOfItsOwnTable() {
        PostgresStore<String> other = store(database.dataSource, "other");
        Batch<String, Summary> spooled = batch(7, "b");
        consume(other, 2);
        consume(store, 5);
        store.write(spooled);
        database.execute("TRUNCATE t");
        assertThat(consume(store, 6)).isEqualTo(10);

        store.reset();

        assertThatThrownBy(() -> store.commit(snapshot(10, "a"), Map.of("queue", 6L), Map.of("queue", 7L)))
                .isInstanceOf(PositionConflictException.class);
        store.write(spooled);
        assertThat(consume(store, 6)).isEqualTo(60);
        assertThat(store.snapshot().size()).isEqualTo(1);
        assertThat(other.positions()).isEqualTo(Map.of("queue", 2L));
    }

    @Test
    void aResetTakesAFirstCommitThatIsUnderWayWithItsPosition() throws Exception {
        try (Connection consumer = database.dataSource.getConnection()) {
            consumer.setAutoCommit(false);
            store.commit(consumer, snapshot(10, "a"), Map.of(), Map.of("queue", 1L));
            CompletableFuture<Void> reset = CompletableFuture.runAsync(store::reset);
            database.awaitTrue(
                    "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation IN ('t'::regclass, 'upsum_positions'::regclass))");
            consumer.commit();
            reset.get();
        }
        assertThat(consume(store, 1)).isEqualTo(10);
    }
}
