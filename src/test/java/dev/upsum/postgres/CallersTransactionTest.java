package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.snapshot;
import static dev.upsum.postgres.Batches.store;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** A data source that hands out the connection on which its caller is working. */
class CallersTransactionTest {
    private final TestDatabase database = TestDatabase.plain();
    private final DataSource aware = new TransactionAwareDataSourceProxy(database.dataSource);
    private final JdbcTemplate jdbc = new JdbcTemplate(aware);
    private final TransactionTemplate transactions =
            new TransactionTemplate(new DataSourceTransactionManager(database.dataSource));
    private final PostgresStore<String> store = store(aware, "t");

    @BeforeEach
    void storeFive() {
        database.execute("CREATE TABLE orders (id int)");
        store.write(batch(5, "a"));
    }

    private static void read(PostgresStore<String> store) {
        assertThat(store.get("a").sumAsLong()).isEqualTo(5);
        assertThat(store.snapshot().size()).isEqualTo(1);
        assertThat(store.top(1, Rank.SUM)).hasSize(1);
        assertThat(store.positions()).isEmpty();
    }

    private static void assertRefused(Runnable write) {
        assertThatIllegalStateException().isThrownBy(write::run).withMessageContaining("transaction");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void readsWorkAndWritesAreRefusedAndTheCallerDecidesItsOwnWork(boolean commits) {
        transactions.executeWithoutResult(status -> {
            jdbc.update("INSERT INTO orders VALUES (1)");

            read(store);
            assertRefused(() -> store.write(batch(1, "a")));
            assertRefused(() -> store.commit(snapshot(1, "a"), Map.of(), Map.of("queue", 1L)));
            assertRefused(() -> store(aware, "other"));

            if (!commits) {
                status.setRollbackOnly();
            }
        });

        assertThat(database.rows("SELECT * FROM orders")).hasSize(commits ? 1 : 0);
        read(store);
    }

    @Test
    void aTransactionThatHasOnlyChangedASettingKeepsItAndGetsNoneOfOurs() {
        transactions.executeWithoutResult(status -> {
            jdbc.execute("SET LOCAL app.tenant = 'acme'; SET LOCAL extra_float_digits = 0");

            read(store);
            assertRefused(() -> store.write(batch(1, "a")));

            assertThat(jdbc.queryForObject(
                            "SELECT current_setting('app.tenant') || current_setting('extra_float_digits')",
                            String.class))
                    .isEqualTo("acme0");
        });
    }

    @Test
    void aReadThatFailsLeavesTheTransactionUsable() {
        database.execute("DROP TABLE t");
        transactions.executeWithoutResult(status -> {
            jdbc.update("INSERT INTO orders VALUES (1)");
            assertThatThrownBy(() -> store.get("a")).isInstanceOf(StoreException.class);
            jdbc.update("INSERT INTO orders VALUES (2)");
        });

        assertThat(database.rows("SELECT * FROM orders")).hasSize(2);
    }

    @Test
    void aWriteBeforeTheTransactionHasDoneAnythingIsCommittedByItself() {
        transactions.executeWithoutResult(status -> {
            read(store);
            store.write(batch(1, "a"));
            jdbc.update("INSERT INTO orders VALUES (1)");
            status.setRollbackOnly();
        });

        assertThat(database.value("SELECT sum, (SELECT count(*) FROM orders) FROM t"))
                .isEqualTo("6|0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"INSERT INTO orders VALUES (1)", "SELECT pg_advisory_xact_lock(7)", "SELECT * FROM orders"})
    void aSharedConnectionWithoutATransactionManagerIsLeftAloneToo(String work) throws SQLException {
        try (Connection connection = database.dataSource.getConnection()) {
            SingleConnectionDataSource shared = new SingleConnectionDataSource(connection, true);
            JdbcTemplate caller = new JdbcTemplate(shared);
            PostgresStore<String> onShared = store(shared, "t");
            connection.setAutoCommit(false);
            caller.execute(work);
            String began = caller.queryForObject("SELECT now()::text", String.class);

            read(onShared);
            assertRefused(() -> onShared.write(batch(1, "a")));

            assertThat(caller.queryForObject("SELECT now()::text", String.class))
                    .isEqualTo(began);
        }
    }
}
