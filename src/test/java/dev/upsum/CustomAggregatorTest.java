package dev.upsum;

import static dev.upsum.RefusalsTest.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CustomAggregatorTest {
    private final TextAggregate text = new TextAggregate();
    private final CustomAggregator<String, String, String> aggregator =
            Aggregator.builder().buildCustom(text);

    /** An error and not an exception, as what is hardest to clean up after. */
    private static final class Planted extends Error {
        private static final long serialVersionUID = 1;

        Planted(String call) {
            super(call);
        }
    }

    private void failOn(String failing) {
        text.hook = call -> {
            if (call.startsWith(failing)) {
                throw new Planted(call);
            }
        };
    }

    private void stopFailing() {
        text.hook = call -> {};
    }

    /** From another thread, which would hang if a lock were still held. */
    private static void assertDrains(Drainable<String, String> source, Map<String, String> expected) {
        Race.run(1, thread -> assertThat(source.drain().asMap()).isEqualTo(expected));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void valuesKeepTheirOrderThroughAnySequenceOfOperations(boolean retains) {
        CustomAggregator<Object, String, String> subject =
                (retains ? Aggregator.builder().retainDrained() : Aggregator.builder()).buildCustom(text);
        Map<Object, String> visible = new HashMap<>();
        Map<Object, String> undrained = new HashMap<>();
        Random random = new Random(14);
        for (int step = 0; step < 20_000; step++) {
            Object key = KeyKind.COLLIDING.key(random.nextInt(200));
            String value = step + ",";
            int choice = random.nextInt(1_000);
            if (choice < 800) {
                CustomAggregator<Object, String, String> target =
                        choice < 50 ? Aggregator.builder().buildCustom(text) : subject;
                target.offer(key, value);
                if (choice < 50) {
                    subject.merge(target.drain());
                }
                visible.merge(key, value, String::concat);
                undrained.merge(key, value, String::concat);
            } else if (choice < 950) {
                assertThat(subject.get(key)).isEqualTo(visible.getOrDefault(key, ""));
            } else if (choice < 998) {
                assertThat(subject.remove(key)).isEqualTo(visible.getOrDefault(key, ""));
                visible.remove(key);
                undrained.remove(key);
            } else {
                assertThat(subject.snapshot().asMap()).isEqualTo(visible);
                assertThat(subject.drain().asMap()).isEqualTo(undrained);
                undrained.clear();
                visible.keySet().removeIf(k -> !retains);
            }
        }
    }

    @Test
    void combinePutsTheLeftSideFirstAndSnapshotsDoNotChange() {
        aggregator.offer("k", "a");
        Snapshot<String, String> copied = aggregator.snapshot();
        Snapshot<String, String> first = aggregator.drain();
        aggregator.offer("k", "b");
        Snapshot<String, String> second = aggregator.snapshot();
        aggregator.merge(first);
        aggregator.offer("k", "c");
        assertThat(first.combine(second).total()).isEqualTo("ab");
        assertThat(second.combine(first).rollUp(key -> 0).asMap()).isEqualTo(Map.of(0, "ba"));
        assertThat(aggregator.get("k")).isEqualTo("bac");
        assertThat(List.of(copied.total(), first.total(), second.total())).containsExactly("a", "a", "b");
    }

    @Test
    void valuesPastTheCapAreFoldedInOrder() {
        CustomAggregator<String, String, String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildCustom(text);
        List.of("a", "b", "c", "a").forEach(key -> capped.offer(key, key));
        assertThat(capped.drain()).returns("bc", Snapshot::overflow).returns("aabc", Snapshot::total);
    }

    @ParameterizedTest
    @ValueSource(strings = {"create", "add"})
    void aFailedFirstOfferLeavesNoKeyAndUsesNoRoom(String failing) {
        CustomAggregator<String, String, String> capped =
                Aggregator.builder().maxKeys(1, WhenFull.REJECT).buildCustom(text);
        failOn(failing);
        assertThatThrownBy(() -> capped.offer("failed", "a")).isInstanceOf(Planted.class);
        stopFailing();
        capped.offer("k", "b");
        assertDrains(capped, Map.of("k", "b"));
    }

    @Test
    void aFailedOfferOrReadLeavesTheKeyUsable() {
        aggregator.offer("k", "a");
        failOn("add");
        assertRefused(aggregator, () -> aggregator.offer("k", "x"), Planted.class, "add x");
        for (String failing : List.of("create", "combine", "finish")) {
            failOn(failing);
            assertThatThrownBy(() -> aggregator.get("k")).isInstanceOf(Planted.class);
            assertThatThrownBy(() -> aggregator.snapshot().total()).isInstanceOf(Planted.class);
        }
        stopFailing();
        Race.run(1, thread -> aggregator.offer("k", "b"));
        assertDrains(aggregator, Map.of("k", "ab"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void failingUserCodeCostsADrainNothing(boolean retains) {
        CustomAggregator<String, String, String> subject =
                (retains ? Aggregator.builder().retainDrained() : Aggregator.builder()).buildCustom(text);
        subject.offer("bad", "x");
        subject.offer("good", "a");
        failOn("");
        Snapshot<String, String> drained = subject.drain();
        failOn("finish x");
        assertThat(drained.asMap().get("good")).isEqualTo("a");
        assertThatThrownBy(() -> drained.asMap().get("bad")).isInstanceOf(Planted.class);
        stopFailing();
        subject.offer("bad", "y");
        assertThat(subject.get("bad")).isEqualTo(retains ? "xy" : "y");
        assertDrains(subject, Map.of("bad", "y"));
        assertThat(drained.asMap()).isEqualTo(Map.of("bad", "x", "good", "a"));
    }

    @Test
    void aMergeThatFailsOnOneKeyChangesNone() {
        for (int key = 0; key < 50; key++) {
            aggregator.offer("key " + key, key == 25 ? "x" : "a");
        }
        failOn("combine x+x");
        assertRefused(aggregator, () -> aggregator.merge(aggregator.snapshot()), Planted.class, "x+x");
    }

    @ParameterizedTest
    @ValueSource(strings = {"key 25", "folded"})
    void aMergeThatFailsOnlyOnWhatIsUndrainedChangesNothing(String failing) {
        CustomAggregator<String, String, String> retaining =
                Aggregator.builder().retainDrained().maxKeys(50, WhenFull.FOLD).buildCustom(text);
        for (int key = 0; key < 50; key++) {
            retaining.offer("key " + key, "a");
            aggregator.offer("key " + key, "b");
        }
        retaining.offer(failing, "a");
        retaining.drain();
        retaining.offer(failing, "x");
        aggregator.offer("folded", "b");
        Snapshot<String, String> partial = aggregator.drain();
        failOn("combine x+b");

        assertRefused(retaining, () -> retaining.merge(partial), Planted.class, "x+b");
    }

    @Test
    void aMergeCombinesNoOverflowThatItHasNotRehearsed() {
        CustomAggregator<String, String, String> full =
                Aggregator.builder().maxKeys(1, WhenFull.FOLD).buildCustom(text);
        CustomAggregator<String, String, String> source =
                Aggregator.builder().maxKeys(2, WhenFull.FOLD).buildCustom(text);
        full.offer("held", "a");
        full.offer("folded here", "x");
        source.offer("held", "b");
        source.offer("without room", "y");
        source.offer("folded there", "z");
        Snapshot<String, String> partial = source.drain();
        text.hook = call -> assertThat(call).isNotEqualTo("combine +xy");

        full.merge(partial);

        stopFailing();
        assertThat(full.get("held")).isEqualTo("ab");
        assertThat(full.snapshot().overflow()).isEqualTo("xyz");
    }

    @Test
    void callingTheAggregatorFromItsOwnAggregateIsAnErrorAndNotADeadlock() {
        aggregator.offer("k", "a");
        Snapshot<String, String> partial = aggregator.snapshot();
        List<Runnable> calls = List.of(
                () -> aggregator.offer("k", "x"),
                () -> aggregator.offer("other", "x"),
                () -> aggregator.get("k"),
                aggregator::snapshot,
                () -> aggregator.merge(partial),
                () -> aggregator.remove("k"),
                aggregator::drain,
                aggregator::stats);
        Race.run(1, thread -> {
            for (Runnable inner : calls) {
                text.hook = call -> inner.run();
                for (Runnable outer : calls.subList(0, 5)) {
                    assertThatIllegalStateException().isThrownBy(outer::run).withMessageContaining("deadlock");
                }
            }
        });
        stopFailing();
        assertDrains(aggregator, Map.of("k", "a"));
    }

    @Test
    void anAggregateMayFeedAnotherAggregator() {
        CustomAggregator<String, String, String> log = Aggregator.builder().buildCustom(new TextAggregate());
        text.hook = call -> log.offer("calls", call + ";");
        aggregator.offer("k", "a");
        assertThat(log.get("calls")).isEqualTo("create;add a;");
    }

    @Test
    void nullsOtherAggregatesAndSummaryOptionsAreRefused() {
        CustomAggregator<String, CharSequence, String> other =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 9));
        other.offer("k", "a");
        assertRefused(
                aggregator, () -> aggregator.merge(other.snapshot()), IllegalArgumentException.class, "TextAggregate");
        for (ThrowingCallable call :
                List.<ThrowingCallable>of(() -> aggregator.offer(null, "a"), () -> aggregator.offer("k", null))) {
            assertRefused(aggregator, call, NullPointerException.class, "must not be null");
        }
        assertThatIllegalStateException()
                .isThrownBy(() -> Aggregator.builder().variance().buildCustom(text));
    }
}
