package dev.upsum.postgres;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Call;
import dev.upsum.CustomAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.MeasureSet;
import dev.upsum.SnapshotCodec;
import dev.upsum.StateCodec;
import dev.upsum.Summary;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Usage.Account;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What plain SQL sees of a table of measures, and what happens when someone changes it. */
class MeasureColumnsTest {
    private final TestDatabase database = TestDatabase.plain();

    static List<String> columnsOf(TestDatabase database, String table) {
        return database.rows(
                "SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '" + table
                        + "'::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum");
    }

    private <V> PostgresTable<Account, V> open(Aggregate<Long, ?, V> aggregate) {
        return PostgresStore.builder(database.dataSource, "t", KEYS)
                .createTable()
                .openFor(Aggregator.builder().buildCustom(aggregate));
    }

    @Test
    void eachMeasureHasColumnsThatSqlCanRollUp() {
        TestDatabase withHll = TestDatabase.withHll();
        CustomAggregator<String, Call, Totals> calls = Aggregator.builder().buildCustom(MeasureSet.ORDERED.aggregate());
        PostgresTable<String, Totals> store = PostgresStore.builder(withHll.dataSource, "t", KeyCodec.strings())
                .createTable()
                .openFor(calls);
        for (String key : List.of("a", "a", "b")) {
            calls.offer(
                    key,
                    new Call(
                            key.equals("b"),
                            Long.MAX_VALUE,
                            new BigDecimal("0.015"),
                            20,
                            key,
                            1.5,
                            Instant.EPOCH,
                            null));
            store.write(Batch.of(calls.drain()));
        }

        assertThat(String.join(", ", columnsOf(withHll, "t"))
                        .replace("timestamp with time zone", "time")
                        .replace("double precision", "float"))
                .isEqualTo(
                        "key text, escaped_key text, count bigint, errors bigint, tokens numeric, wasted numeric, cost numeric,"
                                + " peak bigint, least bigint, open float, open_time time, open_nanos numeric, close float, close_time time,"
                                + " close_nanos numeric, millis_count bigint, millis_sum numeric, millis_min float, millis_max float,"
                                + " millis_bins integer[], millis_bin_values float[], millis_bin_counts bigint[], users ext.hll(11,5,-1,1),"
                                + " users_events bigint, sizes ext.hll(5,5,-1,1), sizes_events bigint, paths bytea, trail bytea, row id uuid");
        assertThat(withHll.value("""
                        SELECT sum(count), sum(errors), sum(tokens), sum(cost), max(peak), sum(millis_sum) / sum(millis_count) = 20,
                               ext.hll_cardinality(ext.hll_union_agg(users)), count(paths) FROM t""")).isEqualTo("3|1|27670116110564327421|0.045000000|9223372036854775807|t|2|0");
    }

    @Test
    void aSumKeepsItsOwnNameAndOtherClashesGetANumber() {
        open(Aggregates.allOf(
                Measure.<Long>distinctLong("a", id -> id),
                Measure.<Long>sumLong("a_events", n -> n),
                Measure.<Long>countIf("count", n -> true),
                Measure.<Long>countIf("count_2", n -> true),
                Measure.<Long>sumLong("shard", n -> n)));
        database.execute("ALTER TABLE t ADD note text");
        open(Aggregates.allOf(Measure.<Long>sumLong("a_2", n -> n), Measure.<Long>sumLong("note", n -> n)));

        assertThat(columnsOf(database, "t"))
                .endsWith(
                        "a_2 bytea",
                        "a_2_events bigint",
                        "a_events numeric",
                        "count_3 bigint",
                        "count_2 bigint",
                        "shard_2 numeric",
                        "note text",
                        "a_2_2 numeric",
                        "note_2 numeric");
    }

    @Test
    void aColumnMayBeRenamedButOneThatLostItsMarkIsNotTakenForEmpty() {
        open(Aggregates.allOf(TOKENS)).write(Batch.of(tokens(5, "a")));
        database.execute("COMMENT ON COLUMN t.tokens IS 'Tokens used'");

        assertThatIllegalArgumentException()
                .isThrownBy(() -> open(Aggregates.allOf(TOKENS)))
                .withMessageContaining("upsum measure tokens; sumLong; value");
        database.execute(
                "COMMENT ON COLUMN t.tokens IS E'upsum measure tokens; sumLong; value\\nTokens used'; ALTER TABLE t RENAME tokens TO used");

        assertThat(open(Aggregates.allOf(TOKENS)).get(Account.of("a")).get(TOKENS))
                .isEqualTo(5);
    }

    @Test
    void aStateThatRefusesToMergeFailsItsWholeBatchOrIsSetAsideWhole() {
        Aggregate<Long, ?, Totals> limited = Aggregates.allOf(
                TOKENS,
                Measure.<Long, String, List<String>>of("few", Aggregates.list(1, MeasureSet.STRINGS), String::valueOf));
        CustomAggregator<Account, Long, Totals> usage = Aggregator.builder().buildCustom(limited);
        PostgresTable<Account, Totals> store = open(limited);
        usage.offer(Account.of("full"), 1L);
        store.write(Batch.of(usage.drain()));
        List.of("a", "full").forEach(tenant -> usage.offer(Account.of(tenant), 10L));
        Batch<Account, Totals> batch = Batch.of(usage.drain());

        assertThatExceptionOfType(StoreException.class)
                .isThrownBy(() -> store.write(batch))
                .withMessageContaining("tenant=full");
        assertThat(database.value("SELECT sum(tokens) FROM t")).isEqualTo("1");
        PostgresStore.builder(database.dataSource, "t", KEYS)
                .createTable()
                .setAsideRefusedRows()
                .openFor(usage)
                .write(batch);

        assertThat(database.value("SELECT sum(tokens) FROM t")).isEqualTo("11");
        byte[] rejected = HexFormat.of().parseHex(database.value("SELECT encode(summary, 'hex') FROM upsum_rejected"));
        assertThat(SnapshotCodec.of(KEYS, limited).fromBytes(rejected))
                .isEqualTo(batch.snapshot().filter(key -> key.tenant().equals("full")));
    }

    @Test
    void damagedBytesAreRefusedAndAnotherCodecDoesNotOpen() {
        Aggregate<Long, ?, List<Long>> list = Aggregates.list(9, StateCodec.of(KeyCodec.longs()));
        CustomAggregator<Account, Long, List<Long>> lists = Aggregator.builder().buildCustom(list);
        lists.offer(Account.of("a"), 1L);
        PostgresTable<Account, List<Long>> store = open(list);
        store.write(Batch.of(lists.drain()));
        database.execute(
                "UPDATE t SET state = set_byte(state, length(state) / 2, get_byte(state, length(state) / 2) # 1)");

        assertThatIllegalArgumentException().isThrownBy(store::snapshot).withMessageContaining("cannot read a row");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> open(Aggregates.mostFrequent(9, StateCodec.of(KeyCodec.longs()))));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> open(Aggregates.<Long>list(9)))
                .withMessageContaining("no codec");
    }

    @Test
    void aCustomAggregateThatFinishesAsASummaryIsStoredAsOneByOpen() {
        Aggregate<Long, Summary, Summary> asSummary = new Aggregate<>() {
            @Override
            public Summary create() {
                return Batches.PLAIN.get("none");
            }

            @Override
            public Summary add(Summary state, Long value) {
                return state.combine(Batches.snapshot(value, "any").total());
            }

            @Override
            public Summary combine(Summary into, Summary from) {
                return into.combine(from);
            }

            @Override
            public Summary finish(Summary state) {
                return state;
            }
        };
        CustomAggregator<String, Long, Summary> custom = Aggregator.builder().buildCustom(asSummary);
        PostgresStore<String> store =
                Batches.table(database.dataSource, "t").createTable().open(custom);
        try (Flusher<String, Summary> flusher = Batches.manual(custom, store).start()) {
            custom.offer("a", 1L);
            flusher.flush();
            custom.offer("a", 2L);

            assertThat(store.storedPlusLocal("a", flusher).sumAsLong()).isEqualTo(3);
        }
        assertThat(database.value("SELECT sum FROM t")).isEqualTo("3");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "BEFORE INSERT | NEW.tenant := upper(NEW.tenant); RETURN NEW",
                "BEFORE INSERT | RETURN NULL",
                "AFTER INSERT | UPDATE t SET count = count; RETURN NULL"
            })
    void aTriggerThatWouldMakeAStateMissItsRowFailsTheBatch(String when, String body) {
        Aggregate<Long, ?, List<Long>> list = Aggregates.list(9, StateCodec.of(KeyCodec.longs()));
        CustomAggregator<Account, Long, List<Long>> lists = Aggregator.builder().buildCustom(list);
        lists.offer(Account.of("a"), 1L);
        PostgresTable<Account, List<Long>> store = open(list);
        database.execute("CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN " + body + "; END';"
                + " CREATE TRIGGER f " + when + " ON t FOR EACH ROW EXECUTE FUNCTION f()");

        assertThatIllegalStateException()
                .isThrownBy(() -> store.write(Batch.of(lists.drain())))
                .withMessageContaining("trigger");
        assertThat(database.rows("SELECT FROM t")).isEmpty();
    }

    @Test
    void theWidestTableThatOpensTakesFullRowsAndAWiderOneIsRefused() {
        IntFunction<Aggregate<Long, ?, Totals>> summaries = count -> Aggregates.allOf(IntStream.range(0, count)
                .mapToObj(
                        i -> Measure.<Long>summary("m" + i, Aggregator.builder().quantiles(), value -> value / 3.0))
                .toList());
        CustomAggregator<Account, Long, Totals> usage = Aggregator.builder().buildCustom(summaries.apply(66));
        PostgresTable<Account, Totals> store = open(summaries.apply(66));
        LongStream.range(0, 500).forEach(value -> usage.offer(Account.of("x".repeat(1_000)), value * value));
        store.write(Batch.of(usage.drain()));

        assertThat(database.value("SELECT m65_count FROM t")).isEqualTo("500");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> open(summaries.apply(67)))
                .withMessageContaining("8160");
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        PostgresDdl.of("wide", KEYS).create(Aggregator.builder().buildCustom(summaries.apply(256))));
    }
}
