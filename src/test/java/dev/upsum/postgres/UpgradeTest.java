package dev.upsum.postgres;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Measure;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.store.Usage.Account;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Adding measures to a table that is in use, by the store or by a migration tool. */
class UpgradeTest {
    private static final String WAITS_FOR_LOCK =
            "SELECT count(*) > 0 FROM pg_locks WHERE relation = 't'::regclass AND NOT granted";

    private static CustomAggregator<Account, Long, Totals> second() {
        return Aggregator.builder()
                .buildCustom(Aggregates.allOf(
                        TOKENS,
                        Measure.<Long>countIf("large", tokens -> tokens > 9),
                        Measure.<Long>distinctLong("it's ?", tokens -> tokens),
                        Measure.<Long>summary(
                                "size",
                                Aggregator.builder().quantiles().variance().last(),
                                Long::doubleValue)));
    }

    private static PostgresStoreBuilder<Account> table(TestDatabase database) {
        return PostgresStore.builder(database.dataSource, "t", KEYS);
    }

    @Test
    void aLongReaderDelaysTheUpgradeButNotTheWritersAndNoRowIsRewritten() throws Exception {
        TestDatabase database = TestDatabase.withHll();
        PostgresTable<Account, Totals> older = table(database).createTable().openFor(tokens());
        older.write(Batch.of(tokens(1, "a")));
        String file = database.value("SELECT pg_relation_filenode('t')");
        CompletableFuture<PostgresTable<Account, Totals>> newer;
        try (Connection reader = database.dataSource.getConnection()) {
            reader.setAutoCommit(false);
            Sql.execute(reader, "SELECT * FROM t");
            Outages counted = new Outages(database.dataSource);
            newer = CompletableFuture.supplyAsync(() -> PostgresStore.builder(counted.dataSource, "t", KEYS)
                    .createTable()
                    .openFor(second()));
            while (counted.calls.get() < 2 && !newer.isDone()) {
                Thread.sleep(1);
            }

            // Its one try has failed, and it makes no other while the reader lasts.
            while (counted.calls.get() < 5 && !newer.isDone()) {
                assertThat(database.value(WAITS_FOR_LOCK)).isEqualTo("f");
            }
            older.write(Batch.of(tokens(1, "a")));
            assertThat(newer).isNotDone();
        }

        assertThat(newer.get().get(Account.of("a")).toMap()).containsAllEntriesOf(Map.of("tokens", 2L, "large", 0L));
        assertThat(database.value("SELECT pg_relation_filenode('t')")).isEqualTo(file);
        assertThat(MeasureColumnsTest.columnsOf(database, "t")).contains("it's ? ext.hll(11,5,-1,1)");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void scriptsMadeWithNoDatabaseGiveTheTableThatTheStoreWould(boolean withHll) {
        TestDatabase migrated = withHll ? TestDatabase.withHll() : TestDatabase.plain();
        TestDatabase created = withHll ? TestDatabase.withHll() : TestDatabase.plain();
        PostgresDdl<Account> plain = PostgresDdl.of("t", KEYS);
        PostgresDdl<Account> ddl = withHll ? plain.withHllFrom("ext").inSchema(migrated.schema()) : plain;
        table(created).createTable().openFor(tokens());
        table(created).createTable().openFor(second());

        migrated.execute(ddl.create(tokens()));
        table(migrated).openFor(tokens()).write(Batch.of(tokens(1, "a")));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> table(migrated).openFor(second()))
                .withMessageContaining("ADD COLUMN \"large\"");
        migrated.execute(ddl.upgrade(List.of(tokens(), second())));
        CustomAggregator<Account, Long, Totals> usage = second();
        usage.offer(Account.of("a"), 10L);
        PostgresTable<Account, Totals> store = table(migrated).openFor(usage);
        store.write(Batch.of(usage.drain()));

        assertThat(store.get(Account.of("a")).toMap())
                .containsAllEntriesOf(Map.of("tokens", 11L, "large", 1L, "it's ?", 1L));
        assertThat(MeasureColumnsTest.columnsOf(migrated, "t")).isEqualTo(MeasureColumnsTest.columnsOf(created, "t"));
        assertThat(ddl.upgrade(List.of(second(), tokens(), second()))).isEmpty();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ddl.upgrade(List.of(Aggregator.builder().<Account>build(), second())));
    }

    @Test
    void aRoleThatMayNotAddColumnsIsToldWhatTheOwnerMustRun() {
        TestDatabase database = TestDatabase.plain();
        table(database).createTable().openFor(tokens());
        TestDatabase service = database.asNewRole("service");

        String message = catchThrowable(() -> table(service).createTable().openFor(second()))
                .getMessage();
        database.execute(message.substring(message.indexOf("ALTER TABLE")));

        assertThatNoException().isThrownBy(() -> table(service).createTable().openFor(second()));
    }

    @Test
    void aDeleteWaitsForAWriteThatHasYetToCommit() throws Exception {
        TestDatabase database = TestDatabase.plain();
        PostgresTable<Account, Totals> store = table(database).createTable().openFor(tokens());
        try (Connection writer = database.dataSource.getConnection()) {
            writer.setAutoCommit(false);
            store.commit(writer, tokens(1, "gone"), Map.of(), Map.of("p", 1L));
            CompletableFuture<Long> deleted =
                    CompletableFuture.supplyAsync(store.select().where("tenant", "gone")::delete);
            database.awaitTrue(WAITS_FOR_LOCK);
            writer.commit();

            assertThat(deleted.get()).isOne();
        }
    }

    @Test
    void aStarterWaitsForAnotherWhateverTheTimeoutsOfItsSession() throws Exception {
        TestDatabase database = TestDatabase.plain();
        TestDatabase impatient = database.with("options=-c%20statement_timeout=300");
        CompletableFuture<PostgresTable<Account, Totals>> opened;
        try (Connection other = database.dataSource.getConnection()) {
            other.setAutoCommit(false);
            Schema.lockCreation(other);
            opened = CompletableFuture.supplyAsync(
                    () -> table(impatient).createTable().openFor(tokens()));
            String waited =
                    "SELECT count(*) > 0 FROM pg_locks WHERE locktype = 'advisory' AND waitstart < now() - interval '0.5 s'";
            while (!opened.isDone() && database.value(waited).equals("f")) {
                Thread.sleep(10);
            }
        }

        assertThat(opened.get().snapshot().size()).isZero();
    }
}
