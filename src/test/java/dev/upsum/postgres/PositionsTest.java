package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.Together;
import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class PositionsTest {
    private final TestDatabase database = TestDatabase.plain();
    private final Commits commits = new Commits(database.dataSource);
    private final PostgresStore<String> store = open("t");

    private PostgresStore<String> open(String table) {
        return PostgresStore.builder(commits.dataSource, table, KeyCodec.strings())
                .createTable()
                .open(Aggregator.builder().build());
    }

    private static Snapshot<String, Summary> oneEvent() {
        Aggregator<String> counts = Aggregator.builder().build();
        counts.increment("a");
        return counts.drain();
    }

    @Test
    void theEndOfTheDdlClearsNoPositionsOfATableInUse() {
        store.commit(oneEvent(), Map.of(), Map.of("p0", 1L));
        String ddl = PostgresStore.builder(database.dataSource, "t", KeyCodec.strings())
                .ddl(Aggregator.builder().build());

        database.execute(ddl.substring(ddl.lastIndexOf("DELETE FROM")));

        assertThat(store.positions()).isEqualTo(Map.of("p0", 1L));
    }

    @Test
    void ofConsumersAtTheSamePositionOneWinsAndTheOthersWriteNothing() throws Exception {
        for (long position = 0; position < 5; position++) {
            Map<String, Long> expected = store.positions();
            Map<String, Long> next = Map.of("p0", position + 1, "p1", position + 1);
            AtomicInteger conflicts = new AtomicInteger();
            Together.run(3, consumer -> {
                try {
                    store.commit(oneEvent(), expected, next);
                } catch (PositionConflictException e) {
                    conflicts.incrementAndGet();
                }
            });
            assertThat(conflicts).hasValue(2);
            assertThat(store.positions()).isEqualTo(next);
            assertThat(store.get("a").count()).isEqualTo(position + 1);
        }
    }

    @Test
    void oneStalePositionKeepsTheOthersFromMoving() {
        store.commit(oneEvent(), Map.of(), Map.of("p0", 5L, "p1", 7L));

        assertThatThrownBy(() -> store.commit(oneEvent(), Map.of("p0", 5L, "p1", 6L), Map.of("p0", 9L, "p1", 9L)))
                .isInstanceOf(PositionConflictException.class)
                .hasMessageContaining("p1 is 7, but was expected to be 6");
        assertThatThrownBy(() -> store.commit(oneEvent(), Map.of("new", 0L), Map.of("new", 1L)))
                .isInstanceOf(PositionConflictException.class);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.commit(oneEvent(), Map.of(), Map.of("b", 1L, "c\uD800", 1L)));

        assertThat(store.positions()).isEqualTo(Map.of("p0", 5L, "p1", 7L));
        assertThat(store.get("a").count()).isEqualTo(1);
    }

    @Test
    void positionsThatDoNotMoveAreNotChecked() {
        store.commit(oneEvent(), Map.of(), Map.of("mine", 1L, "theirs", 8L));
        store.commit(oneEvent(), Map.of("mine", 1L, "theirs", 3L), Map.of("mine", 2L));

        assertThat(store.positions()).isEqualTo(Map.of("mine", 2L, "theirs", 8L));
    }

    @Test
    void repeatingACommitOfUnknownOutcomeCannotCountTwice() {
        commits.nextOnly(Commits.CUT_AFTER);
        assertThatThrownBy(() -> store.commit(oneEvent(), Map.of(), Map.of("p", 1L)))
                .isInstanceOf(StoreException.class);
        assertThatThrownBy(() -> store.commit(oneEvent(), Map.of(), Map.of("p", 1L)))
                .isInstanceOf(PositionConflictException.class);

        assertThat(store.get("a").count()).isEqualTo(1);
    }

    @Test
    void severalTablesCommitTogetherOnTheCallersConnection() throws Exception {
        PostgresStore<String> other = open("other");
        try (Connection connection = database.dataSource.getConnection()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> store.commit(connection, oneEvent(), Map.of(), Map.of("p", 1L)));
            connection.setAutoCommit(false);
            store.commit(connection, oneEvent(), Map.of(), Map.of("p", 1L));
            other.commit(connection, oneEvent(), Map.of(), Map.of("p", 1L));
            assertThatThrownBy(() -> other.commit(connection, oneEvent(), Map.of(), Map.of("a", 1L, "p", 1L)))
                    .isInstanceOf(PositionConflictException.class);
            assertThat(store.positions()).isEmpty();
            connection.commit();
        }
        assertThat(database.value("SELECT t.count, other.count FROM t, other")).isEqualTo("1|1");
        assertThat(other.positions()).isEqualTo(Map.of("p", 1L));
    }

    @Test
    void aTableMadeAgainStartsWithNoPositions() {
        store.commit(oneEvent(), Map.of(), Map.of("p", 1L));
        assertThat(open("t").positions()).isNotEmpty();

        database.execute("DROP TABLE t");

        assertThat(open("t").positions()).isEmpty();
    }
}
