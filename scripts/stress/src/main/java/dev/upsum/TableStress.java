package dev.upsum;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.engine.Tuning.Route;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJJ_Result;
import org.openjdk.jcstress.infra.results.JJ_Result;
import org.openjdk.jcstress.infra.results.J_Result;

/** Two threads on an aggregator whose lanes hold a few events. Any outcome that is not listed fails. */
public final class TableStress {
    private TableStress() {}

    private static AggregatorBuilder tiny(Route route) {
        return Aggregator.builder().tuning(new Tuning(route, 2, 2, 2, 3, 3, 2));
    }

    /** Merged in, so that the thread which builds the state claims no lane. */
    private static LongAggregator filled(AggregatorBuilder builder, long... keys) {
        LongAggregator source = tiny(Route.DIRECT).buildForLongKeys();
        for (long key : keys) {
            source.offer(key, 1);
        }
        LongAggregator aggregator = builder.buildForLongKeys();
        aggregator.merge(source.drain());
        return aggregator;
    }

    /** The key "a", with the sum 1. */
    private static Aggregator<String> withKeyInALane(Route route) {
        Aggregator<String> aggregator = tiny(route).build();
        aggregator.offer("a", 1);
        aggregator.offer("a", 0);
        return aggregator;
    }

    /** Makes the calling thread's next offer of a key go straight to its sub-row. The values are zeros. */
    private static void heat(Aggregator<String> aggregator, String key) {
        for (int i = 0; i < 5; i++) {
            aggregator.offer(key, 0);
        }
    }

    /** Gets the calling thread its lane, whose locks would otherwise order the offer that follows. */
    private static void claim(LongAggregator aggregator) {
        aggregator.offer(0, 0);
        aggregator.get(0);
    }

    private static long accepted(LongAggregator aggregator, long key) {
        try {
            aggregator.offer(key, 1);
            return 1;
        } catch (IllegalStateException full) {
            return 0;
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1, 1", "2, 8, 7"},
            expect = ACCEPTABLE,
            desc = "Count, sum and maximum agree, and a published tail has its event behind it")
    public static class ASummaryIsNeverTorn {
        private final LongAggregator aggregator = filled(tiny(Route.OWNED), 0);

        @Actor
        public void write() {
            aggregator.offer(0, 7);
        }

        @Actor
        public void read(JJJ_Result result) {
            Summary summary = aggregator.get(0);
            result.r1 = summary.count();
            result.r2 = summary.sumAsLong();
            result.r3 = (long) summary.max();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"0, 1", "1, 0", "1, 1"},
            expect = ACCEPTABLE,
            desc = "At least one thread sees the other's offer")
    public static class AnOfferInAnOwnedLaneIsSeenByALaterRead {
        private final LongAggregator aggregator = filled(tiny(Route.OWNED));

        @Actor
        public void first(JJ_Result result) {
            claim(aggregator);
            aggregator.offer(100, 1);
            result.r1 = aggregator.get(200).count();
        }

        @Actor
        public void second(JJ_Result result) {
            claim(aggregator);
            aggregator.offer(200, 1);
            result.r2 = aggregator.get(100).count();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 0"},
            expect = ACCEPTABLE,
            desc = "No offer that had returned is missed, and none is doubled")
    public static class AReaderKeepsUpWithALaneThatStartsItsNextLap {
        private final LongAggregator aggregator = filled(tiny(Route.OWNED));
        private volatile int returned;

        @Actor
        public void write() {
            for (int i = 1; i <= 9; i++) {
                aggregator.offer(0, 1);
                returned = i;
            }
        }

        @Actor
        public void read(JJ_Result result) {
            int before = returned;
            result.r1 = aggregator.get(0).count() >= before ? 1 : 0;
        }

        @Arbiter
        public void rest(JJ_Result result) {
            result.r2 = aggregator.get(0).count() - 9;
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 110", "11, 100", "111, 0"},
            expect = ACCEPTABLE,
            desc = "Each event is in one drain, and in order")
    public static class ADrainCutsAnOwnedLaneOnce {
        private final LongAggregator aggregator = filled(tiny(Route.OWNED), 0);

        @Actor
        public void write() {
            aggregator.offer(0, 10);
            aggregator.offer(1, 100);
        }

        @Actor
        public void drain(JJ_Result result) {
            result.r1 = aggregator.drain().total().sumAsLong();
        }

        @Arbiter
        public void rest(JJ_Result result) {
            result.r2 = aggregator.drain().total().sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"111"},
            expect = ACCEPTABLE,
            desc = "An event that meets the end of its shared lane goes elsewhere")
    public static class ALaneThatEndsKeepsItsEvents {
        private final Aggregator<String> aggregator = withKeyInALane(Route.RESTLESS);

        @Actor
        public void write() {
            aggregator.offer("a", 10);
            aggregator.offer("a", 100);
        }

        @Actor
        public void read() {
            aggregator.get("a");
            aggregator.get("a");
        }

        @Arbiter
        public void rest(J_Result result) {
            result.r1 = aggregator.get("a").sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 10, 100", "11, 0, 100"},
            expect = ACCEPTABLE,
            desc = "The event is drained or stays, and never goes to the key that has its row now")
    public static class AHandleIsNeverUsedAfterItsEpoch {
        private final Aggregator<String> aggregator = withKeyInALane(Route.SHARED);

        @Actor
        public void write() {
            aggregator.offer("a", 10);
        }

        @Actor
        public void drainAndReuse(JJJ_Result result) {
            result.r1 = aggregator.remove("a").sumAsLong();
            result.r1 += aggregator.drain().total().sumAsLong();
            aggregator.offer("b", 100);
        }

        @Arbiter
        public void read(JJJ_Result result) {
            result.r2 = aggregator.get("a").sumAsLong();
            result.r3 = aggregator.get("b").sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"0, 0, 7", "7, 7, 7"},
            expect = ACCEPTABLE,
            desc = "Sum and maximum agree, and the flush neither drops nor repeats the event")
    public static class ABypassAndAFlushTakeTurns {
        private final Aggregator<String> aggregator = tiny(Route.SHARED).build();
        private volatile boolean hot;

        @Actor
        public void write() {
            heat(aggregator, "a");
            hot = true;
            aggregator.offer("a", 7);
        }

        @Actor
        public void read(JJJ_Result result) {
            while (!hot) {
                Thread.onSpinWait();
            }
            Summary summary = aggregator.get("a");
            result.r1 = summary.sumAsLong();
            result.r2 = (long) summary.max();
        }

        @Arbiter
        public void rest(JJJ_Result result) {
            result.r3 = aggregator.get("a").sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"10, 0"},
            expect = ACCEPTABLE,
            desc = "The event is drained or stays, and never goes to the key that has its sub-row now")
    public static class ASubRowIsNeverUsedAfterItsGeneration {
        private final Aggregator<String> aggregator = tiny(Route.SHARED).build();
        private volatile boolean hot;
        private long drained;

        @Actor
        public void write() {
            heat(aggregator, "a");
            hot = true;
            aggregator.offer("a", 10);
        }

        @Actor
        public void drainAndReuse() {
            while (!hot) {
                Thread.onSpinWait();
            }
            drained = aggregator.drain().total().sumAsLong();
            heat(aggregator, "b");
        }

        @Arbiter
        public void read(JJ_Result result) {
            result.r1 = drained + aggregator.get("a").sumAsLong();
            result.r2 = aggregator.get("b").sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"11, 112"},
            expect = ACCEPTABLE,
            desc = "The writer finds its own row in the old index or the new")
    public static class ALookupWithNoLockSurvivesGrowth {
        private final Aggregator<String> aggregator = withKeyInALane(Route.SHARED);

        @Actor
        public void write() {
            aggregator.offer("a", 10);
        }

        @Actor
        public void grow() {
            for (String key : new String[] {"b", "c", "d", "e"}) {
                aggregator.offer(key, 25);
            }
            aggregator.offer("f", 1);
        }

        @Arbiter
        public void read(JJ_Result result) {
            result.r1 = aggregator.get("a").sumAsLong();
            result.r2 = aggregator.snapshot().total().sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 0, 12", "0, 1, 12"},
            expect = ACCEPTABLE,
            desc = "One new key is accepted, whether it waits in a lane or not")
    public static class TheLastRoomGoesToOneKey {
        private final LongAggregator aggregator = filled(tiny(Route.SHARED).maxKeys(12, WhenFull.REJECT), 0, 1, 2, 3);

        @Actor
        public void first(JJJ_Result result) {
            for (int key = 4; key < 11; key++) {
                aggregator.offer(key, 1);
            }
            result.r1 = accepted(aggregator, 100);
        }

        @Actor
        public void second(JJJ_Result result) {
            for (int key = 10; key >= 4; key--) {
                aggregator.offer(key, 1);
            }
            result.r2 = accepted(aggregator, 200);
        }

        @Arbiter
        public void count(JJJ_Result result) {
            result.r3 = aggregator.drain().size();
        }
    }
}
