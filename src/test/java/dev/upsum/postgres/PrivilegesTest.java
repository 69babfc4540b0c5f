package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.KEY_AND_SUM;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.ownTable;
import static dev.upsum.postgres.Batches.snapshot;
import static dev.upsum.postgres.Batches.store;
import static java.util.Comparator.naturalOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.upsum.Summary;
import dev.upsum.flush.Batch;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrivilegesTest {
    private final TestDatabase owner = TestDatabase.plain();
    private final TestDatabase other = owner.asNewRole("other");
    private final String role = other.value("SELECT current_user");
    private final PostgresStore<String> ownersStore = store(owner.dataSource, "t");

    /** Runs the statements that the failure of a write asks for, and then the write again. */
    private void grantWhatIsNamed(Runnable write, int statements) {
        StoreException failure = catchThrowableOfType(StoreException.class, write::run);
        List<String> grants = Pattern.compile("GRANT [^;]+;")
                .matcher(failure.getMessage())
                .results()
                .map(match -> match.group())
                .toList();
        assertThat(grants).hasSize(statements);
        grants.forEach(owner::execute);
        write.run();
    }

    @Test
    void theFirstWriteNamesEveryGrantThatItLacks() {
        PostgresStore<String> store = store(other.dataSource, "t");

        grantWhatIsNamed(() -> store.write(batch(1, "a")), 2);
        grantWhatIsNamed(() -> store.commit(snapshot(2, "a"), Map.of(), Map.of("queue", 1L)), 1);
        store.commit(snapshot(4, "a"), Map.of("queue", 1L), Map.of("queue", 2L));

        assertThat(store.get("a").sumAsLong()).isEqualTo(7);
    }

    @Test
    void soDoesACommitInTheCallersTransaction() throws SQLException {
        PostgresStore<String> store = store(other.dataSource, "t");
        try (Connection connection = other.dataSource.getConnection()) {
            connection.setAutoCommit(false);
            grantWhatIsNamed(() -> store.commit(connection, snapshot(2, "a"), Map.of(), Map.of("queue", 1L)), 2);
            connection.commit();
        }
        assertThat(store.get("a").sumAsLong()).isEqualTo(2);
    }

    @Test
    void soDoesAnUpsertSink() {
        String upsert = ownTable(owner);
        owner.execute(UpsertSink.builder(owner.dataSource, "own").ddl() + "GRANT ALL ON own TO " + role);
        UpsertSink<String, Summary> sink =
                UpsertSink.builder(other.dataSource, "own").open(upsert, naturalOrder(), KEY_AND_SUM);

        grantWhatIsNamed(() -> sink.write(batch(1, "a", "b\0")), 2);

        assertThat(owner.rows("SELECT name, key FROM own, upsum_rejected")).containsExactly("a|b%0000");
    }

    @Test
    void aRoleThatMayOnlyReadStillOpensAndReads() {
        ownersStore.write(batch(5, "a"));
        owner.execute(
                "GRANT SELECT ON t TO " + role + "; ALTER ROLE " + role + " SET default_transaction_read_only = on");

        assertThat(store(other.dataSource, "t").get("a").sumAsLong()).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"true, 2", "false, 0"})
    void aSecondRoleCreatesATableOfItsOwnBesideTheFirst(boolean mayUseTheBookkeeping, int rowsInTheSharedTables) {
        owner.execute("GRANT CREATE ON SCHEMA " + owner.schema() + " TO " + role);
        if (mayUseTheBookkeeping) {
            owner.execute("GRANT SELECT, INSERT, UPDATE ON upsum_batches, upsum_positions TO " + role);
        }
        Batch<String, Summary> batch = batch(5, "a");

        store(other.dataSource, "second").write(batch);
        store(other.dataSource, "second").commit(snapshot(1, "a"), Map.of(), Map.of("queue", 1L));
        PostgresStore<String> asOwner = store(owner.dataSource, "second");
        asOwner.write(batch);

        assertThat(asOwner.get("a").sumAsLong()).isEqualTo(6);
        assertThat(asOwner.positions()).isEqualTo(Map.of("queue", 1L));
        assertThat(owner.rows("SELECT target FROM upsum_batches UNION ALL SELECT target FROM upsum_positions"))
                .hasSize(rowsInTheSharedTables);
    }

    @Test
    void itDoesNotInheritThePositionsOfADroppedTableThatItMayNotDelete() {
        ownersStore.commit(snapshot(1, "a"), Map.of(), Map.of("queue", 9L));
        owner.execute(
                "DROP TABLE t; GRANT CREATE ON SCHEMA %s TO %s; GRANT SELECT, INSERT, UPDATE ON upsum_batches, upsum_positions TO %2$s"
                        .formatted(owner.schema(), role));

        assertThat(store(other.dataSource, "t").positions()).isEmpty();
    }
}
