package dev.upsum.benchmarks.offers;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.LongAggregator;
import dev.upsum.Summary;
import java.util.concurrent.ConcurrentHashMap;
import net.agkn.hll.HLL;

/** Distinct ids per group, in sketches of 2^11 registers of 5 bits. */
public abstract class DistinctCounts {
    static final Workload GROUPS = Workload.UNIFORM;
    static final int IDS_PER_GROUP = 10;

    public enum Kind {
        UPSUM,
        JAVA_HLL
    }

    static DistinctCounts withEveryId(Kind kind) {
        DistinctCounts counts = kind == Kind.UPSUM ? new Upsum() : new SynchronizedSketches();
        for (int group : GROUPS.everyKey()) {
            for (int choice = 0; choice < IDS_PER_GROUP; choice++) {
                counts.offer(group, 1, idOf(group, choice));
            }
        }
        return counts;
    }

    static long idOf(int group, int choice) {
        return (long) group * IDS_PER_GROUP + choice % IDS_PER_GROUP;
    }

    abstract void offer(long group, int value, long id);

    /** Checks that each group has its ids and, where events are counted, that these came after the first ones. */
    abstract void check(Tally laterEvents);

    private static void checkIds(long distinct) {
        if (distinct != IDS_PER_GROUP) {
            throw new IllegalStateException("a group has " + distinct + " ids, not " + IDS_PER_GROUP);
        }
    }

    private static final class Upsum extends DistinctCounts {
        private final LongAggregator groups =
                Aggregator.builder().distinct(Distinct.longIds()).buildForLongKeys();

        @Override
        void offer(long group, int value, long id) {
            groups.offerWithId(group, value, id);
        }

        @Override
        void check(Tally laterEvents) {
            Tally held = Tally.NOTHING;
            for (long group = 0; group < GROUPS.keys; group++) {
                Summary summary = groups.get(group);
                checkIds(summary.distinctCount());
                held = held.plus(Tally.of(summary));
            }
            held.mustEqual(Tally.ones((long) GROUPS.keys * IDS_PER_GROUP).plus(laterEvents));
        }
    }

    /** Keeps only the sketch, where Upsum also keeps count, sum and extremes. */
    private static final class SynchronizedSketches extends DistinctCounts {
        private static final Hasher64 MURMUR = Hashing.murmur3_128();

        private final ConcurrentHashMap<Long, HLL> groups = new ConcurrentHashMap<>();

        @Override
        void offer(long group, int value, long id) {
            long hash = MURMUR.hashLongToLong(id);
            HLL known = groups.get(group);
            HLL sketch = known != null ? known : groups.computeIfAbsent(group, unused -> new HLL(11, 5));
            synchronized (sketch) {
                sketch.addRaw(hash);
            }
        }

        @Override
        void check(Tally laterEvents) {
            for (long group = 0; group < GROUPS.keys; group++) {
                checkIds(groups.get(group).cardinality());
            }
        }
    }
}
