package dev.upsum.store;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Call;
import dev.upsum.CustomAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.MeasureSet;
import dev.upsum.SnapshotCodec;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.store.Usage.Account;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Measures are stored by name, so versions of a service can share a store. */
interface EvolutionConformance {
    Measure<Long, OptionalLong> PEAK = Measure.maxLong("peak", tokens -> tokens);

    Backend backend();

    private static CustomAggregator<Account, Long, Totals> withPeak() {
        return Aggregator.builder().buildCustom(Aggregates.allOf(PEAK, TOKENS));
    }

    @ParameterizedTest
    @EnumSource(names = {"EXACT", "ORDERED"})
    default void oldAndNewVersionsWriteSideBySide(MeasureSet added) {
        Measure<Call, Long> kept = Measure.sumLong("kept", Call::millis);
        List<Measure<Call, ?>> more = new ArrayList<>(added.measures());
        more.add(kept);
        CustomAggregator<String, Call, Totals> first = Aggregator.builder().buildCustom(Aggregates.allOf(kept));
        CustomAggregator<String, Call, Totals> second = Aggregator.builder().buildCustom(Aggregates.allOf(more));
        Store<String, Totals> older = backend().open("calls", KeyCodec.strings(), first);
        List.of("before", "both").forEach(key -> first.offer(key, Call.PLAIN));
        older.write(Batch.of(first.drain()));

        Store<String, Totals> newer = backend().open("calls", KeyCodec.strings(), second);
        Random random = new Random(3);
        List<Call> calls = Stream.generate(() -> Call.random(random)).limit(40).toList();
        for (List<Call> half : List.of(calls.subList(0, 20), calls.subList(20, 40))) {
            half.forEach(call -> second.offer("both", call));
            newer.write(Batch.of(second.drain()));
            List.of("after", "both").forEach(key -> first.offer(key, Call.PLAIN));
            older.write(Batch.of(first.drain()));
        }

        long millis = calls.stream().mapToLong(Call::millis).sum() + 3L * Call.PLAIN.millis();
        assertThat(older.get("both").toMap()).isEqualTo(Map.of("count", 43L, "kept", millis));
        assertThat(newer.get("both").get(kept)).isEqualTo(millis);
        CustomAggregator<String, Call, Totals> alone = Aggregator.builder().buildCustom(added.aggregate());
        Totals none = alone.get("both");
        calls.forEach(call -> alone.offer("both", call));
        added.assertHolds(alone.get("both"), calls);
        for (Map.Entry<Totals, Totals> pair : Map.of(
                        newer.get("both"),
                        alone.get("both"),
                        newer.select().total(),
                        alone.get("both"),
                        newer.get("before"),
                        none,
                        newer.get("after"),
                        none)
                .entrySet()) {
            Map<String, Object> expected = new HashMap<>(pair.getValue().toMap());
            expected.remove("count");
            assertThat(pair.getKey().toMap()).containsAllEntriesOf(expected);
        }
    }

    @Test
    default void theNewVersionDeliversWhatTheOldOneLeftOnDisk(@TempDir Path spool) {
        CustomAggregator<Account, Long, Totals> first = tokens();
        backend().open("usage", KEYS, first).write(Batch.of(tokens(1, "a")));
        first.offer(Account.of("a"), 500L);
        Usage.failing(first)
                .spoolTo(spool, SnapshotCodec.of(KEYS, Aggregates.allOf(TOKENS)))
                .start()
                .close();

        CustomAggregator<Account, Long, Totals> second = withPeak();
        Store<Account, Totals> store = backend().open("usage", KEYS, second);
        second.offer(Account.of("a"), 20L);
        Usage.manual(second, store)
                .spoolTo(spool, SnapshotCodec.of(KEYS, Aggregates.allOf(PEAK, TOKENS)))
                .start()
                .close();
        store.write(Batch.of(tokens(3_000, "a")));

        assertThat(store.get(Account.of("a")).toMap()).isEqualTo(Map.of("count", 4L, "tokens", 3_521L, "peak", 20L));
    }

    @Test
    default void aMeasureThatTheStoreWasNotOpenedForIsRefused() {
        Store<Account, Totals> store = backend().open("usage", KEYS, tokens());
        CustomAggregator<Account, Long, Totals> newer = withPeak();
        newer.offer(Account.of("a"), 1L);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.write(Batch.of(newer.snapshot())))
                .withMessageContaining("peak");
        assertThatIllegalArgumentException().isThrownBy(Usage.manual(newer, store)::start);
        assertThat(store.snapshot().size()).isZero();
    }

    @Test
    default void aChangeOfKindOrOfKeysIsRefusedAtOnce() {
        record Wider(String tenant, Usage.Plan plan, long shard, String region) {}
        backend().open("usage", KEYS, tokens()).write(Batch.of(tokens(1, "a")));
        Aggregate<Long, ?, Totals> otherKind = Aggregates.allOf(Measure.<Long>maxLong("tokens", tokens -> tokens));

        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> backend().open("usage", KEYS, Aggregator.builder().buildCustom(otherKind)))
                .withMessageContaining("tokens");
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> backend().open("usage", KEYS, Aggregator.builder().build()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> backend()
                        .open(
                                "usage",
                                KeyCodec.ofRecord(Wider.class),
                                Aggregator.builder().buildCustom(Aggregates.allOf(TOKENS))));
    }

    @Test
    default void measuresOfAnyNameStayApartAsMoreAreAdded() {
        List<String> names = new ArrayList<>(List.of(
                "millis_sum",
                "count",
                "count_2",
                "tenant",
                "escaped_key",
                "ctid",
                "row id",
                "Tokens",
                "tokens",
                "\"",
                "%s",
                "%1$s",
                "a;\nb",
                "$1",
                "x".repeat(63) + "a",
                "x".repeat(63) + "b",
                "é".repeat(40),
                "g0",
                "place",
                "stored"));
        Usage.ODD_TEXT.stream().filter(text -> !text.isBlank()).forEach(names::add);
        List<Measure<Long, ?>> measures = new ArrayList<>(
                List.of(Measure.summary("millis", Aggregator.builder().quantiles(), Long::doubleValue)));
        Map<String, Object> expected = new HashMap<>();
        Store<Account, Totals> store = null;
        for (int half = 0; half < 2; half++) {
            for (int i = half; i < names.size(); i += 2) {
                long factor = i + 1L;
                measures.add(0, Measure.sumLong(names.get(i), tokens -> factor * tokens));
                expected.put(names.get(i), factor * (half == 0 ? 14 : 7));
            }
            CustomAggregator<Account, Long, Totals> usage =
                    Aggregator.builder().buildCustom(Aggregates.allOf(measures));
            store = backend().open("usage", KEYS, usage);
            usage.offer(Account.of("a"), 7L);
            store.write(Batch.of(usage.drain()));
        }

        for (Totals totals : List.of(
                store.get(Account.of("a")), store.select().where("tenant", "a").total())) {
            assertThat(totals.count()).isEqualTo(2);
            assertThat(totals.toMap()).containsAllEntriesOf(expected);
            assertThat(((Map<?, ?>) totals.toMap().get("millis")).get("max")).isEqualTo(7.0);
        }
    }
}
