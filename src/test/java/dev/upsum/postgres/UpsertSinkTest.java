package dev.upsum.postgres;

import static java.util.Comparator.naturalOrder;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Measure;
import dev.upsum.Summary;
import dev.upsum.Totals;
import dev.upsum.WhenFull;
import dev.upsum.flush.Batch;
import java.math.BigDecimal;
import java.util.HexFormat;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class UpsertSinkTest {
    private static final String UPSERT =
            "INSERT INTO own VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET total = own.total + excluded.total";
    private static final UpsertSink.Binder<String, Summary> BINDER = (upsert, key, summary) -> {
        upsert.setString(1, key);
        upsert.setLong(2, summary.sumAsLong());
    };

    private final TestDatabase database = TestDatabase.plain();
    private final Commits commits = new Commits(database.dataSource);
    private final Aggregator<String> counts = Aggregator.builder().build();

    @BeforeEach
    void createOwnTable() {
        database.execute("CREATE TABLE own (name varchar(10) PRIMARY KEY, total bigint CHECK (total >= 0))");
    }

    private UpsertSink<String, Summary> open(UpsertSink.Binder<String, Summary> binder) {
        return UpsertSink.builder(commits.dataSource, "own").createLedger().open(UPSERT, naturalOrder(), binder);
    }

    @Test
    void aBatchOfUnknownOutcomeIsAppliedOnce() {
        UpsertSink<String, Summary> sink = open(BINDER);
        counts.offer("a", 5);
        Batch<String, Summary> batch = Batch.of(counts.snapshot());

        commits.nextOnly(Commits.CUT_AFTER);
        assertThatThrownBy(() -> sink.write(batch)).isInstanceOf(StoreException.class);
        sink.write(batch);
        sink.write(Batch.of(counts.drain()));

        assertThat(database.rows("SELECT * FROM own")).containsExactly("a|10");
    }

    @Test
    void rowsThatTheTableRefusesAreKeptAsideWithTheReason() {
        for (String key : new String[] {"ok", "?", "\uD800", "a\0b", "far too long for it"}) {
            counts.offer(key, 1);
        }
        counts.offer("negative", -7);
        counts.offer("fraction", 0.5);
        Batch<String, Summary> batch = Batch.of(counts.drain());
        open(BINDER).write(batch);
        open(BINDER).write(batch);

        assertThat(database.rows("SELECT * FROM own")).containsExactlyInAnyOrder("ok|1", "?|1");
        assertThat(database.rows("SELECT key FROM upsum_rejected"))
                .containsExactlyInAnyOrder("%D800", "a%0000b", "far too long for it", "negative", "fraction");
        assertThat(database.value("SELECT reason FROM upsum_rejected WHERE key = 'negative'"))
                .contains("own_total_check");
        String bytes = database.value("SELECT encode(summary, 'hex') FROM upsum_rejected WHERE key = 'negative'");
        assertThat(Summary.fromBytes(HexFormat.of().parseHex(bytes)).sumAsLong())
                .isEqualTo(-7);
    }

    @Test
    void measuresAreStoredOrKeptAsideWithEveryDigit() {
        Measure<Long, Long> total = Measure.sumLong("total", n -> n);
        CustomAggregator<String, Long, Totals> rows = Aggregator.builder()
                .buildCustom(
                        Aggregates.allOf(total, Measure.sumDecimal("cost", 9, (Long n) -> BigDecimal.valueOf(n, 9))));
        rows.offer("ok", 5L);
        rows.offer("wide", Long.MAX_VALUE);
        rows.offer("wide", 1L);

        UpsertSink.builder(database.dataSource, "own")
                .createLedger()
                .<String, Totals>open(UPSERT, naturalOrder(), (upsert, key, totals) -> {
                    upsert.setString(1, key);
                    upsert.setLong(2, totals.get(total));
                })
                .write(Batch.of(rows.drain()));

        assertThat(database.rows("SELECT * FROM own")).containsExactly("ok|5");
        assertThat(database.value("SELECT value FROM upsum_rejected"))
                .isEqualTo("Totals[count=2, total=9223372036854775808, cost=9223372036.854775808]");
    }

    @Test
    void aDeferredConstraintRejectsItsRowAlone() {
        database.execute("CREATE TABLE known (name text PRIMARY KEY); INSERT INTO known VALUES ('a');"
                + "ALTER TABLE own ADD FOREIGN KEY (name) REFERENCES known INITIALLY DEFERRED");
        counts.increment("a");
        counts.increment("b");
        open(BINDER).write(Batch.of(counts.drain()));

        assertThat(database.rows("SELECT name, key FROM own, upsum_rejected")).containsExactly("a|b");
    }

    @Test
    void theOverflowIsKeptAside() {
        Aggregator<String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).build();
        capped.offer("a", 1);
        capped.offer("b", 2);
        open(BINDER).write(Batch.of(capped.drain()));

        assertThat(database.rows("SELECT key, reason FROM upsum_rejected"))
                .containsExactly("null|the overflow of maxKeys");
    }

    @Test
    void aBrokenBinderFailsTheBatchAndRecordsNothing() {
        counts.offer("a", 1);
        Batch<String, Summary> batch = Batch.of(counts.drain());

        assertThatThrownBy(() ->
                        open((upsert, key, summary) -> upsert.setString(1, key)).write(batch))
                .isInstanceOf(StoreException.class);
        open(BINDER).write(batch);

        assertThat(database.rows("SELECT * FROM own")).containsExactly("a|1");
    }

    @Test
    void thePrintedDdlMakesALedgerThatOpens() {
        UpsertSinkBuilder builder = UpsertSink.builder(database.dataSource, "own");
        assertThatIllegalStateException().isThrownBy(() -> builder.open(UPSERT, naturalOrder(), BINDER));

        database.execute(builder.ddl());
        counts.offer("a", 1);
        builder.open(UPSERT, naturalOrder(), BINDER).write(Batch.of(counts.drain()));

        assertThat(database.rows("SELECT * FROM own")).containsExactly("a|1");
    }
}
