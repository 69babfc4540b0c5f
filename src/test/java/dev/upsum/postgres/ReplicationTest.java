package dev.upsum.postgres;

import static dev.upsum.postgres.Batches.PLAIN;
import static dev.upsum.postgres.Batches.manual;
import static dev.upsum.postgres.Batches.store;
import static dev.upsum.postgres.Batches.table;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A publishing database and its logical replica, in a cluster of their own. */
@Timeout(60)
class ReplicationTest {
    private static ThrowawayPostgres cluster;
    private static int pairs;

    private final String name = "pair" + ++pairs;
    private final TestDatabase primary = newDatabase(name + "_primary");
    private final TestDatabase replica = newDatabase(name + "_replica");
    private final Aggregator<String> visitors =
            Aggregator.builder().distinct(Distinct.longIds()).quantiles().build();

    @BeforeAll
    static void startCluster() {
        TestDatabase.withHll(); // skips where PostgreSQL or the extension is missing
        cluster = ThrowawayPostgres.create(
                "fsync = off",
                "wal_level = logical",
                "wal_retrieve_retry_interval = 100ms",
                "wal_writer_delay = 10ms",
                "max_logical_replication_workers = 6");
    }

    @AfterAll
    static void stopCluster() {
        if (cluster != null) {
            cluster.close();
        }
    }

    private static TestDatabase newDatabase(String name) {
        new TestDatabase(cluster.url("postgres")).execute("CREATE DATABASE " + name);
        TestDatabase database = new TestDatabase(cluster.url(name));
        database.execute("CREATE EXTENSION hll");
        return database;
    }

    /** Within one cluster, a subscription that made its own slot would wait for itself. */
    private void subscribe(String ddl) {
        primary.execute(ddl + "CREATE PUBLICATION everything FOR ALL TABLES");
        primary.execute("SELECT pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
        replica.execute(ddl);
        replica.execute(
                "CREATE SUBSCRIPTION %s CONNECTION '%s' PUBLICATION everything WITH (create_slot = false, copy_data = false)"
                        .formatted(name, cluster.connectionInfo(name + "_primary")));
    }

    private PostgresStore<String> insertUpdateAndDelete() {
        PostgresStore<String> store = table(primary.dataSource, "latency").open(visitors);
        for (int id = 0; id < 3; id++) {
            for (String key : List.of("a", "b\0", "gone")) {
                visitors.offerWithId(key, id, id);
            }
            store.write(Batch.of(visitors.drain()));
        }
        primary.execute("DELETE FROM latency WHERE key = 'gone'");
        return store;
    }

    private void assertReplicated(PostgresStore<String> store) throws InterruptedException {
        replica.awaitTrue("SELECT count(*) = 2 AND min(count) = 3 FROM latency");
        assertThat(table(replica.dataSource, "latency").open(visitors).snapshot())
                .isEqualTo(store.snapshot());
    }

    @Test
    void aNewTableWithAnHllColumnReplicates() throws Exception {
        subscribe(table(primary.dataSource, "latency").ddl(visitors));

        assertReplicated(insertUpdateAndDelete());
    }

    @Test
    void theManualsStatementRestartsASubscriptionThatATableOfFormatOneHasStalled() throws Exception {
        subscribe(ReleasedDataTest.text("visitors-ddl.sql"));
        PostgresStore<String> store = insertUpdateAndDelete();
        replica.awaitTrue(
                "SELECT apply_error_count > 0 FROM pg_stat_subscription_stats WHERE subname = '" + name + "'");

        replica.execute(ManualTest.statementWith("postgres-operations.md", "TYPE bytea"));

        assertReplicated(store);
    }

    @Test
    void aLiveTotalFromAReplicaIsRefusedWhileItLags() throws Exception {
        subscribe(table(primary.dataSource, "t").ddl(PLAIN));
        replica.execute("ALTER SUBSCRIPTION " + name + " DISABLE");
        replica.awaitTrue("SELECT pid IS NULL FROM pg_stat_subscription WHERE subname = '" + name + "'");
        PostgresStore<String> reading = store(replica.dataSource, "t");
        Aggregator<String> counts = Aggregator.builder().build();
        try (Flusher<String, Summary> flusher =
                manual(counts, store(primary.dataSource, "t")).start()) {
            counts.offer("a", 100);
            flusher.flush();
            counts.offer("a", 50);

            assertThatIllegalStateException()
                    .isThrownBy(() -> reading.storedPlusLocal("a", flusher))
                    .withMessageContaining("behind");

            replica.execute("ALTER SUBSCRIPTION " + name + " ENABLE");
            replica.awaitTrue("SELECT EXISTS (SELECT FROM t)");
            assertThat(reading.storedPlusLocal("a", flusher).sumAsLong()).isEqualTo(150);
        }
    }
}
