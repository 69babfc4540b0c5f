package dev.upsum.store;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Call;
import dev.upsum.CustomAggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.MeasureSet;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.Together;
import dev.upsum.Totals;
import dev.upsum.WhenFull;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Usage.Account;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each event is stored once, whatever its key and its result. */
interface WriteConformance {
    Backend backend();

    private Store<Account, Totals> openTokens() {
        return backend().open("usage", KEYS, tokens());
    }

    @ParameterizedTest
    @EnumSource(MeasureSet.class)
    default void measuresOfEveryKindMergeAsTheirEventsDo(MeasureSet measures) {
        CustomAggregator<String, Call, Totals> calls = Aggregator.builder().buildCustom(measures.aggregate());
        Store<String, Totals> store = backend().open("calls", KeyCodec.strings(), calls);
        Map<String, List<Call>> offered = new HashMap<>();
        Random random = new Random(1);
        for (int size : new int[] {30, 1, 300, 30}) {
            for (int i = 0; i < size; i++) {
                String key = "k" + random.nextInt(1 + random.nextInt(25));
                Call call = Call.random(random);
                calls.offer(key, call);
                offered.computeIfAbsent(key, any -> new ArrayList<>()).add(call);
            }
            store.write(Batch.of(calls.drain()));
        }

        Snapshot<String, Totals> stored = store.snapshot();
        assertThat(stored.asMap()).containsOnlyKeys(offered.keySet());
        offered.forEach((key, own) -> measures.assertHolds(stored.asMap().get(key), own));
        measures.assertHolds(store.get("k0"), offered.get("k0"));
        measures.assertHolds(store.get("absent"), List.of());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void summariesMergeAsTheirEventsDo(boolean exact) {
        AggregatorBuilder statistics = Aggregator.builder().variance().last().distinct(Distinct.values());
        Aggregator<String> values = (exact ? statistics.exactQuantiles(1_000) : statistics.quantiles()).build();
        Store<String, Summary> store = backend().open("values", KeyCodec.strings(), values);
        for (int value = 1; value <= 101; value++) {
            values.offer("a", value);
            if (value % 50 == 1) {
                store.write(Batch.of(values.drain()));
            }
        }

        for (Summary stored : List.of(store.get("a"), store.select().total())) {
            assertThat(List.of(stored.count(), stored.sumAsLong(), stored.distinctCount()))
                    .containsExactly(101L, 5_151L, 101L);
            assertThat(List.of(stored.min(), stored.max(), stored.lastValue())).containsExactly(1.0, 101.0, 101.0);
            assertThat(stored.sampleVariance()).isCloseTo(101 * 102 / 12.0, withinPercentage(1e-9));
            assertThat(stored.quantile(0.5)).isCloseTo(51, withinPercentage(exact ? 0 : 1));
        }
    }

    @Test
    default void aCustomStateKeepsTheOrderOfItsBatches() {
        CustomAggregator<String, String, List<String>> trails =
                Aggregator.builder().buildCustom(Aggregates.list(9, MeasureSet.STRINGS));
        Store<String, List<String>> store = backend().open("trails", KeyCodec.strings(), trails);
        for (String step : List.of("c", "a", "b")) {
            trails.offer("key", step);
            store.write(Batch.of(trails.drain()));
        }

        assertThat(store.get("key")).containsExactly("c", "a", "b");
        assertThat(store.get("absent")).isEmpty();
    }

    @Test
    default void aWriteThatFailsOrLosesItsAnswerIsStoredOnceByItsRetry() {
        Store<Account, Totals> store = openTokens();
        for (Runnable fault : List.<Runnable>of(backend()::failNextWrite, backend()::loseNextAnswer)) {
            Batch<Account, Totals> batch = Batch.of(tokens(5, "a", "b"));
            fault.run();
            assertThatExceptionOfType(StorageException.class).isThrownBy(() -> store.write(batch));
            store.write(batch);
        }

        assertThat(store.snapshot()).isEqualTo(tokens(5, "a", "b", "a", "b"));
    }

    @Test
    default void batchesMayComeInAnyOrderAndAgainAfterARestart() {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        List<Batch<Account, Totals>> batches = new ArrayList<>();
        try (Flusher<Account, Totals> flusher =
                Usage.<Account, Totals>manual(usage, batches::add).start()) {
            for (long tokens : new long[] {1, 10, 100}) {
                usage.offer(Account.of("a"), tokens);
                flusher.flush();
            }
        }
        assertThat(batches).extracting(Batch::number).containsExactly(1L, 2L, 3L);
        assertThat(batches).allMatch(batch -> batch.id().equals(batch.writer() + "_" + batch.number()));

        for (int i : new int[] {2, 0, 2, 1, 0, 1}) {
            openTokens().write(batches.get(i));
        }

        assertThat(openTokens().get(Account.of("a")).get(TOKENS)).isEqualTo(111);
    }

    @Test
    default void twinWritersOfTheSameAndOfTheirOwnBatchesLoseAndRepeatNothing() throws Exception {
        Aggregate<Long, ?, Totals> measures = Aggregates.allOf(
                TOKENS,
                Measure.<Long>distinctLong("sizes", size -> size),
                Measure.<Long, String, List<String>>of(
                        "trail", Aggregates.list(99, MeasureSet.STRINGS), String::valueOf));
        List<Batch<Long, Totals>> batches = new ArrayList<>();
        for (long size = 1; size <= 9; size++) {
            CustomAggregator<Long, Long, Totals> usage = Aggregator.builder().buildCustom(measures);
            for (long key = 0; key < 50; key++) {
                usage.offer(key, size);
            }
            batches.add(Batch.of(usage.drain()));
        }

        Together.run(3, twin -> {
            Store<Long, Totals> store = backend()
                    .open("twins", KeyCodec.longs(), Aggregator.builder().buildCustom(measures));
            IntStream.range(0, 6).forEach(i -> store.write(batches.get((3 * twin + i) % 9)));
        });

        Store<Long, Totals> store =
                backend().open("twins", KeyCodec.longs(), Aggregator.builder().buildCustom(measures));
        assertThat(store.snapshot().asMap().values()).hasSize(50).allSatisfy(totals -> {
            assertThat(totals.toMap()).containsAllEntriesOf(Map.of("count", 9L, "tokens", 45L, "sizes", 9L));
            assertThat((List<?>) totals.toMap().get("trail")).hasSize(9).doesNotHaveDuplicates();
        });
    }

    @Test
    default void oddKeysStayApart() {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Map<Account, Long> expected = new HashMap<>();
        Usage.ODD_TEXT.forEach(text -> expected.put(Account.of(text), expected.size() + 1L));
        expected.put(new Account(null, null, Long.MIN_VALUE), -7L);
        Store<Account, Totals> store = openTokens();
        for (int i = 0; i < 2; i++) {
            expected.forEach(usage::offer);
            store.write(Batch.of(usage.drain()));
        }

        assertThat(store.snapshot().asMap()).containsOnlyKeys(expected.keySet());
        expected.forEach((key, tokens) -> assertThat(store.get(key).get(TOKENS)).isEqualTo(2 * tokens));
    }

    @Test
    default void theOverflowIsStoredAndHasNoKey() {
        CustomAggregator<Account, Long, Totals> usage =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildCustom(Aggregates.allOf(TOKENS));
        Store<Account, Totals> store = openTokens();
        for (int i = 0; i < 2; i++) {
            usage.offer(new Account(null, null, 0), 1L);
            usage.offer(Account.of("folded"), 20L);
            store.write(Batch.of(usage.drain()));
        }
        record Tenant(String tenant) {}
        List<Account> streamed = new ArrayList<>();
        store.select().forEach((key, totals) -> streamed.add(key));

        assertThat(store.snapshot().overflow().get(TOKENS)).isEqualTo(40);
        assertThat(store.select().total().get(TOKENS)).isEqualTo(42);
        assertThat(store.select().groupBy(Tenant.class).overflow().get(TOKENS)).isEqualTo(40);
        assertThat(streamed).containsExactly(new Account(null, null, 0));
        assertThat(store.select().where("tenant", null).total().get(TOKENS)).isEqualTo(2);
        assertThat(store.select().where("tenant", null).delete()).isOne();
        assertThat(store.select().total().get(TOKENS)).isEqualTo(40);
    }

    @Test
    default void aDiscardAndADeleteOutlastEveryRetryAndReplay() {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<Account, Totals> store = openTokens();
        Batch<Account, Totals> old = Batch.of(tokens(1, "gone", "kept"));
        store.write(old);
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            for (Runnable fault : List.<Runnable>of(backend()::failNextWrite, backend()::loseNextAnswer)) {
                usage.merge(tokens(10, "gone", "kept"));
                fault.run();
                assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
                usage.merge(tokens(100, "gone", "kept"));

                flusher.discard(key -> key.tenant().equals("gone"));
                assertThat(store.select().where("tenant", "gone").delete()).isOne();
                flusher.flush();
            }
        }
        store.write(old);

        assertThat(store.snapshot().asMap()).containsOnlyKeys(Account.of("kept"));
        assertThat(store.get(Account.of("kept")).get(TOKENS)).isEqualTo(221);
    }
}
