package dev.upsum.clickhouse;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomAggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Faults;
import dev.upsum.store.Store;
import dev.upsum.store.Usage;
import dev.upsum.store.Usage.Account;
import java.math.BigDecimal;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What plain SQL sees. */
@Timeout(120)
class ViewTest {
    private final TestClickHouse clickHouse = new TestClickHouse();

    @AfterEach
    void dropDatabase() {
        clickHouse.close();
    }

    @Test
    void totalsAreRightBeforeAndAfterMergesAndRowsDoNotGrowWithFlushes() {
        CustomTimeSeries<Account, Long, Totals> usage = Aggregator.builder()
                .buildTimeSeries(
                        Usage.HOURS,
                        Aggregates.allOf(
                                TOKENS,
                                Measure.sumDecimal("cost", 2, (Long n) -> BigDecimal.valueOf(n, 2)),
                                Measure.maxLong("peak", (Long n) -> n),
                                Measure.minLong("none", (Long n) -> n).where(n -> false),
                                Measure.first("open", (Long n) -> n + 0.5, (Long n) -> Instant.ofEpochSecond(-n)),
                                Measure.last("close", (Long n) -> n + 0.5, (Long n) -> Instant.ofEpochSecond(-n)),
                                Measure.summary("millis", Aggregator.builder().quantiles(), (Long n) -> n / 4.0)));
        Store<Bucket<Account>, Totals> store =
                clickHouse.builder("usage", KeyCodec.bucketed(KEYS)).openFor(usage);
        clickHouse.rows("SYSTEM STOP MERGES");
        try {
            for (long writer = 0; writer < 2; writer++) {
                try (Flusher<Bucket<Account>, Totals> flusher =
                        Usage.manual(usage, store).start()) {
                    for (long n = 1; n <= 5; n++) {
                        usage.offer(Account.of("it's"), 5 * writer + n, Usage.hour(0));
                        flusher.flush();
                    }
                }
            }
            assertTotals(10);
        } finally {
            clickHouse.rows("SYSTEM START MERGES");
        }
        clickHouse.rows("OPTIMIZE TABLE usage_rows FINAL");
        clickHouse.rows("OPTIMIZE TABLE usage_ledger FINAL");

        assertTotals(2);
        assertThat(
                        clickHouse.rows(
                                "SELECT kind, count() FROM usage_ledger WHERE kind IN ('batches', 'claim') GROUP BY kind ORDER BY kind"))
                .containsExactly("batches|2", "claim|1");
    }

    private void assertTotals(int storedRows) {
        assertThat(clickHouse.rows("SELECT count() FROM usage_rows")).containsExactly("" + storedRows);
        assertThat(clickHouse.rows(
                        "SELECT bucket, plan, shard, is_overflow, count, tokens, cost, peak, none, open, close, millis_sum,"
                                + " millis_min, millis_max FROM usage WHERE tenant = 'it\\'s'"))
                .containsExactly("2030-01-01 00:30:00|FREE|0|0|10|55|0.55|10|\\N|10.5|1.5|13.75|0.25|2.5");
        String median = "SELECT quantileExactWeighted(0.5)(value, events) FROM usage"
                + " ARRAY JOIN millis_bin_values AS value, millis_bin_counts AS events";
        assertThat(Double.valueOf(clickHouse.rows(median).get(0))).isCloseTo(1.25, withinPercentage(1));
    }

    @Test
    void sumsThatTheServerCannotAddAreExactInSelections() {
        Aggregator<String> values = Aggregator.builder().build();
        Store<String, Summary> store =
                clickHouse.builder("values", KeyCodec.strings()).openFor(values);
        for (int writer = 0; writer < 2; writer++) {
            values.offer("whole", (1L << 60) + 1);
            values.offer("half", 0.5);
            values.offer("twin", 0.5);
            values.offer("huge", writer == 0 ? 1e300 : -1e300);
            store.write(Batch.of(values.drain()));
        }

        assertThat(SummaryParts.exactSum(store.select().total()))
                .isEqualByComparingTo(BigDecimal.valueOf((1L << 61) + 4));
        assertThat(store.select().where("key", "whole").total().sumAsLong()).isEqualTo((1L << 61) + 2);
        assertThat(clickHouse.rows("SELECT sum_whole FROM `values` WHERE key = 'whole'"))
                .containsExactly("" + ((1L << 61) + 2));
    }

    @Test
    void theServerMergesExactSumsAndExtremes() {
        Faults faults = new Faults();
        Aggregator<Long> values = Aggregator.builder().build();
        Store<Long, Summary> store = clickHouse
                .builder(clickHouse.behind(faults), "values", KeyCodec.longs())
                .createTable()
                .openFor(values);
        LongStream.rangeClosed(1, 1_000).forEach(key -> values.offer(key, key));
        store.write(Batch.of(values.drain()));
        AtomicLong rowsSent = new AtomicLong();
        faults.next(any -> true, send -> {
            HttpResponse<?> answer = (HttpResponse<?>) send.call();
            rowsSent.set(new String((byte[]) answer.body(), UTF_8).lines().count());
            return answer;
        });

        Summary total = store.select().total();

        assertThat(List.of(total.sum(), total.min(), total.max())).containsExactly(500_500.0, 1.0, 1_000.0);
        assertThat(rowsSent).hasValue(1);
    }

    @Test
    void theViewHasTheMeasuresOfEveryVersionUnderNamesThatStay() {
        List<List<String>> versions =
                List.of(List.of("a.b", "tenant"), List.of("a_b", "upsum_key", "count", "`\\"), List.of("a.b"));
        for (List<String> names : versions) {
            CustomAggregator<Account, Long, Totals> usage = Aggregator.builder()
                    .buildCustom(Aggregates.allOf(names.stream()
                            .<Measure<Long, ?>>map(name -> Measure.sumLong(name, (Long n) -> n * name.length()))
                            .toList()));
            usage.offer(Account.of("a"), 10L);
            clickHouse.builder("it's `odd`", KEYS).openFor(usage).write(Batch.of(usage.drain()));
        }

        assertThat(
                        clickHouse.rows(
                                "SELECT tenant, count, a_b, tenant_2, a_b_2, _upsum_key, count_2, `\\`\\\\` FROM `it's \\`odd\\``"))
                .containsExactly("a|3|60|60|30|90|50|20");
    }

    @Test
    void fieldsOfEveryTypeAreColumns() {
        record Wide(UUID id, int small, boolean flag, LocalDate day, Instant at, Long absent) {}
        Wide key = new Wide(new UUID(1, 2), -3, true, LocalDate.of(2030, 1, 2), Usage.START, null);
        Wide extreme = new Wide(null, 0, false, LocalDate.MIN, Instant.MAX, Long.MIN_VALUE);
        Aggregator<Wide> values = Aggregator.builder().build();
        Store<Wide, Summary> store =
                clickHouse.builder("wide", KeyCodec.ofRecord(Wide.class)).openFor(values);
        List.of(key, extreme).forEach(each -> values.offer(each, 1));
        store.write(Batch.of(values.drain()));

        assertThat(clickHouse.rows("SELECT id, small, day, at, absent FROM wide WHERE flag = 1"))
                .containsExactly(key.id + "|-3|2030-01-02|2030-01-01 00:30:00|\\N");
        assertThat(store.snapshot().asMap()).containsOnlyKeys(key, extreme);
    }

    @Test
    void nothingIsMadeUnaskedAndNoOtherTableIsTouched() {
        ClickHouseStoreBuilder<Account> passive = clickHouse.builder(clickHouse.address, "usage", KEYS);
        assertThatIllegalStateException()
                .isThrownBy(() -> passive.openFor(tokens()))
                .withMessageContaining("createTable()");
        clickHouse.rows("CREATE TABLE mine (upsum_key String) ENGINE = Memory");
        clickHouse.rows("CREATE VIEW seen AS SELECT 1");
        for (String taken : List.of("mine", "seen")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> clickHouse.builder(taken, KEYS).openFor(tokens()));
        }
        assertThat(clickHouse.rows("SHOW TABLES")).containsExactlyInAnyOrder("mine", "seen");

        clickHouse.builder("usage", KEYS).openFor(tokens()).write(Batch.of(tokens(1, "a")));
        assertThat(passive.openFor(tokens()).snapshot()).isEqualTo(tokens(1, "a"));
    }
}
