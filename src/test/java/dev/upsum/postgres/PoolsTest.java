package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.KEY_AND_SUM;
import static dev.upsum.postgres.Batches.PLAIN;
import static dev.upsum.postgres.Batches.batch;
import static dev.upsum.postgres.Batches.ownTable;
import static dev.upsum.postgres.Batches.snapshot;
import static dev.upsum.postgres.Batches.store;
import static dev.upsum.postgres.Batches.table;
import static java.util.Comparator.naturalOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Summary;
import dev.upsum.Together;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Batch;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** Stores behind PgBouncer and HikariCP. */
@Timeout(120)
class PoolsTest {
    private final TestDatabase database = TestDatabase.plain();

    private static HikariDataSource pool(String url, int size, Consumer<HikariConfig> settings) {
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(url);
        config.setMaximumPoolSize(size);
        settings.accept(config);
        return new HikariDataSource(config);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&prepareThreshold=0", "&prepareThreshold=1"})
    void behindPgBouncerEveryCallWorksAndEachWriteIsInItsOwnTableOnce(String driverSettings, @TempDir Path directory)
            throws Exception {
        String schema = database.schema();
        String upsert = ownTable(database);
        try (PgBouncer bouncer = new PgBouncer(directory, 3);
                HikariDataSource pool = pool(bouncer.url() + driverSettings, 4, config -> {})) {
            List<PostgresStore<String>> stores = Stream.of("t0", "t1")
                    .map(name -> table(pool, name).schema(schema).createTable().open(PLAIN))
                    .toList();
            UpsertSink<String, Summary> sink = UpsertSink.builder(pool, "own")
                    .schema(schema)
                    .createLedger()
                    .open(upsert, naturalOrder(), KEY_AND_SUM);

            Together.run(6, thread -> {
                PostgresStore<String> store = stores.get(thread % 2);
                for (long i = 1; i <= 60; i++) {
                    if (thread < 2) {
                        store.write(batch(thread + 1, "a"));
                    } else if (thread < 4) {
                        assertThat(store.get("a").max()).isIn(Double.NaN, thread % 2 + 1.0);
                    } else if (thread == 4) {
                        sink.write(batch(1, "a", "b", "c", "d", "e", "f"));
                    } else {
                        assertThatThrownBy(
                                        () -> store.commit(snapshot(9, "a"), Map.of("z", 1L), Map.of("a", 1L, "z", 2L)))
                                .isInstanceOf(PositionConflictException.class);
                    }
                }
            });
        }

        assertThat(database.value("SELECT t0.sum, t1.sum, (SELECT sum(total) FROM own) FROM t0, t1"))
                .isEqualTo("60|120|360");
        assertThat(database.rows("SELECT * FROM upsum_positions")).isEmpty();
    }

    @Test
    void namesAreSuspendedOnlyBehindAPoolerAndOnlyForOurOwnStatements(@TempDir Path directory) throws Exception {
        try (PgBouncer bouncer = new PgBouncer(directory, 1)) {
            for (String url : List.of(database.url, bouncer.url())) {
                try (Connection connection = ThrowawayPostgres.dataSource(url).getConnection()) {
                    PostgresStore<String> store = table(new SingleConnectionDataSource(connection, true), "t")
                            .schema(database.schema())
                            .createTable()
                            .open(PLAIN);
                    IntStream.range(0, 10).forEach(i -> store.write(batch(1, "a")));

                    assertThat(Sql.<Boolean>value(
                                    connection,
                                    "SELECT EXISTS (SELECT FROM pg_prepared_statements)",
                                    row -> row.getBoolean(1)))
                            .isEqualTo(url.equals(database.url));
                    assertThat(connection.unwrap(PGConnection.class).getPrepareThreshold())
                            .isEqualTo(5);
                }
            }
        }
    }

    @Test
    void aCommitThatTurnsIntoARollbackFailsTheWrite() {
        Commits commits = new Commits(database.dataSource);
        PostgresStore<String> store = store(commits.dataSource, "t");
        Batch<String, Summary> batch = batch(5, "a");

        commits.nextOnly(Connection::rollback);
        assertThatThrownBy(() -> store.write(batch))
                .isInstanceOf(StoreException.class)
                .hasMessageContaining("aborted");
        store.write(batch);

        assertThat(store.get("a").sumAsLong()).isEqualTo(5);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "schema",
                "SET search_path = %s",
                "SET search_path = %s; SELECT count(*) FROM pg_class",
                "SET search_path = %s; CREATE TEMP TABLE scratch ()"
            })
    void whatAPoolWithoutAutoCommitSetsUpOnAConnectionIsKept(String setUp) throws Exception {
        String schema = database.schema();
        try (HikariDataSource pool = pool(TestDatabase.named("postgres").url, 1, config -> {
            config.setAutoCommit(false);
            config.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
            if (setUp.equals("schema")) {
                config.setSchema(schema);
            } else {
                config.setConnectionInitSql(setUp.replace("%s", schema));
            }
        })) {
            assertThat(table(pool, "t").ddl(PLAIN)).contains(schema);
            store(pool, "t");
            pool.getHikariPoolMXBean().softEvictConnections();
            store(pool, "u").write(batch(5, "a"));
            pool.getHikariPoolMXBean().softEvictConnections();
            // Behind a wrapper, a set-up that writes cannot be told from a caller's work.
            store(setUp.contains("CREATE") ? pool : new TransactionAwareDataSourceProxy(pool), "u")
                    .write(batch(5, "a"));

            try (Connection connection = pool.getConnection()) {
                assertThat(connection.getSchema()).isEqualTo(schema);
                assertThat(connection.getAutoCommit()).isFalse();
            }
        }
        assertThat(database.rows("SELECT sum FROM t UNION ALL SELECT sum FROM u"))
                .containsExactly("10");
    }

    @Test
    void aPoolsSetUpIsNotTakenForASpringTransactionOnAnotherConnection() {
        try (HikariDataSource pool = pool(database.url, 1, config -> {
            config.setAutoCommit(false);
            config.setConnectionInitSql("SET application_name = 'service'");
        })) {
            new TransactionTemplate(new DataSourceTransactionManager(database.dataSource))
                    .executeWithoutResult(status -> {
                        LazyConnectionDataSourceProxy lazy = new LazyConnectionDataSourceProxy(pool);
                        lazy.setDefaultAutoCommit(false);
                        lazy.setDefaultTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
                        store(lazy, "t").write(batch(5, "a"));
                    });
        }
        assertThat(database.value("SELECT sum FROM t")).isEqualTo("5");
    }
}
