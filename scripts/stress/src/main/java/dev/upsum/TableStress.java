package dev.upsum;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import dev.upsum.internal.table.Tuning;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJJ_Result;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** Two threads on a table whose segments split at two rows. Any outcome that is not listed fails. */
public final class TableStress {
    private TableStress() {}

    /** Keys from 0 up, each with the value 1. In a hot table, keys are striped and offers buffered at every chance. */
    private static LongAggregator filled(int keys, boolean hot) {
        LongAggregator aggregator =
                Aggregator.builder().tuning(new Tuning(2, 0, 2, hot)).buildForLongKeys();
        for (int key = 0; key < keys; key++) {
            aggregator.offer(key, 1);
        }
        return aggregator;
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 1, 1", "2, 8, 7"},
            expect = ACCEPTABLE,
            desc = "Count, sum and maximum agree")
    public static class ASummaryIsNeverTorn {
        private final LongAggregator aggregator = filled(1, false);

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
    public static class AReturnedOfferIsVisibleThroughTheBuffer {
        private final LongAggregator aggregator = filled(12, true);

        @Actor
        public void first(JJ_Result result) {
            aggregator.offer(100, 1);
            result.r1 = aggregator.get(200).count();
        }

        @Actor
        public void second(JJ_Result result) {
            aggregator.offer(200, 1);
            result.r2 = aggregator.get(100).count();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 110", "11, 100", "111, 0"},
            expect = ACCEPTABLE,
            desc = "Each event is in one drain, and in order")
    public static class ADrainTakesAStripedOrNewKeyOnce {
        private final LongAggregator aggregator = filled(1, true);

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
    @Outcome(id = "11, 113", expect = ACCEPTABLE, desc = "The event moves with its row")
    public static class GrowthKeepsAnOffer {
        private final LongAggregator aggregator = filled(2, false);

        @Actor
        public void write() {
            aggregator.offer(0, 10);
        }

        @Actor
        public void grow() {
            aggregator.offer(2, 100);
            aggregator.offer(3, 1);
        }

        @Arbiter
        public void read(JJ_Result result) {
            result.r1 = aggregator.get(0).sumAsLong();
            result.r2 = aggregator.snapshot().total().sumAsLong();
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"1, 10, 100", "11, 0, 100"},
            expect = ACCEPTABLE,
            desc = "The event is removed or stays, and never goes to the stripe's next key")
    public static class RemovalFreesAStripeSafely {
        private final LongAggregator aggregator = filled(1, true);

        @Actor
        public void write() {
            aggregator.offer(0, 10);
        }

        @Actor
        public void removeAndReuse(JJJ_Result result) {
            result.r1 = aggregator.remove(0).sumAsLong();
            // This key's shortcut leads to the same stripe as that of key 0.
            aggregator.offer(13, 100);
        }

        @Arbiter
        public void read(JJJ_Result result) {
            result.r2 = aggregator.get(0).sumAsLong();
            result.r3 = aggregator.get(13).sumAsLong();
        }
    }
}
