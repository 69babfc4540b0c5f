package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.engine.Tuning.Route;
import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lanes keep to their stated 32 MB where there may be the most of them, and use it where there are few. */
class LaneMemoryTest {
    private static final long ALL_BYTES = 32 << 20;
    private static final int MOST_LANES = 64;

    /** Half of the bound is for sub-rows, and each lane has a part of the other half for its log. */
    private static final long SUB_ROW_BYTES = ALL_BYTES / 2;

    private final List<ExecutorService> owners = new ArrayList<>();

    @AfterEach
    void endOwners() {
        owners.forEach(ExecutorService::shutdown);
    }

    private static LongAggregator withLanes(int ofEachKind, AggregatorBuilder builder) {
        Tuning usual = Tuning.USUAL;
        return builder.tuning(new Tuning(
                        Route.OWNED,
                        usual.shards(),
                        usual.narrowRows(),
                        ofEachKind,
                        usual.firstLaneEvents(),
                        usual.laneEvents(),
                        usual.hotRows()))
                .buildForLongKeys();
    }

    /** The thread then idles, and so keeps its lane. */
    private void onAnotherOwner(Runnable offers) throws Exception {
        ExecutorService owner = Executors.newSingleThreadExecutor();
        owners.add(owner);
        owner.submit(offers).get();
    }

    @ParameterizedTest
    @ValueSource(ints = {250, 1_500})
    void burstsOpenNoLaneThoughThreadsTakeTurnsAndOnlyALongRunDoes(int offersATurn) throws Exception {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        LaneWatch watch = Inside.watch(aggregator);

        for (int burst = 0; burst < 3; burst++) {
            for (int turn = 0; turn < 20; turn++) {
                onAnotherOwner(() -> IntStream.range(0, offersATurn).forEach(i -> aggregator.offer(7, i)));
            }
            Thread.sleep(250);
        }
        assertThat(watch.largestLaneBytes()).isZero();

        for (int run = 0; run < 100 && watch.largestLaneBytes() == 0; run++) {
            IntStream.range(0, 200_000).forEach(i -> aggregator.offer(7, i));
        }
        assertThat(watch.largestLaneBytes()).isPositive();
    }

    @Test
    void manyAggregatorsThatEachHadABurstFitASmallHeapAndOneThatStaysBusyStillGetsALane() throws Exception {
        assertThat(ChildJvm.run(32, Bursts.class))
                .isEqualTo((Bursts.AGGREGATORS + Bursts.LATER_BURSTS) * Bursts.OFFERS
                        + " events, first true, last false, then true");
    }

    static final class Bursts {
        static final int AGGREGATORS = 700;
        static final int LATER_BURSTS = 3;
        static final int OFFERS = 100_000;

        public static void main(String[] arguments) throws InterruptedException {
            List<LongAggregator> all = Stream.generate(Aggregator.builder()::buildForLongKeys)
                    .limit(AGGREGATORS)
                    .toList();
            all.forEach(Bursts::burst);
            LongAggregator last = all.get(AGGREGATORS - 1);
            for (int later = 0; later < LATER_BURSTS; later++) {
                Thread.sleep(400);
                burst(last);
            }
            System.out.printf(
                    "%d events, first %b, last %b",
                    all.stream()
                            .mapToLong(each -> each.snapshot().total().count())
                            .sum(),
                    all.subList(0, 10).stream().anyMatch(Bursts::hasLane),
                    hasLane(last));
            for (int more = 0; more < 5_000 && !hasLane(last); more++) {
                burst(last);
            }
            System.out.print(", then " + hasLane(last));
        }

        private static void burst(LongAggregator aggregator) {
            for (int i = 0; i < OFFERS; i++) {
                aggregator.offer(7, i);
            }
        }

        private static boolean hasLane(LongAggregator aggregator) {
            return Inside.watch(aggregator).largestLaneBytes() > 0;
        }
    }

    @Test
    void aLaneOfPlainRowsLeavesRoomForAllTheOthers() throws Exception {
        LongAggregator aggregator = withLanes(MOST_LANES / 2, Aggregator.builder());
        LaneWatch watch = Inside.watch(aggregator);

        for (int seed = 0; seed < 3; seed++) {
            Random random = new Random(seed);
            onAnotherOwner(() -> {
                for (int i = 1; i <= 300_000; i++) {
                    aggregator.offer(random.nextInt(i % 2 == 0 ? 300 : 30_000), i);
                    if (i % 1_000 == 0) {
                        assertThat(watch.largestLaneBytes()).isLessThan(ALL_BYTES / MOST_LANES);
                        watch.look();
                    }
                }
            });
        }

        assertThat(watch.look()).contains(Seen.SUB_ROWS);
        assertThat(aggregator.drain().total().count()).isEqualTo(900_000);
    }

    @Test
    void lanesOfLargeSketchesThatFillOneAfterAnotherShareTheBound() throws Exception {
        LongAggregator aggregator = withLanes(MOST_LANES / 2, StatisticSet.ALL_WITH_SKETCH.builder());
        LaneWatch watch = Inside.watch(aggregator);
        long[] most = {0};

        for (int lanes = 1; lanes <= 8; lanes++) {
            Random random = new Random(lanes);
            long bound = SUB_ROW_BYTES + lanes * (ALL_BYTES - SUB_ROW_BYTES) / MOST_LANES;
            onAnotherOwner(() -> {
                for (int i = 1; i <= 300_000; i++) {
                    aggregator.offerWithId(random.nextInt(600), Math.exp(random.nextDouble() * 200), i);
                    if (i % 1_000 == 0) {
                        most[0] = Math.max(most[0], watch.allLanesBytes());
                        assertThat(most[0]).isLessThan(bound);
                    }
                }
            });
            // The lane then has no event left whose folding would make it look at its share.
            assertThat(aggregator.size()).isEqualTo(600);
        }

        assertThat(most[0]).as("the bound was in play").isGreaterThan(SUB_ROW_BYTES / 2);
        assertThat(aggregator.drain().total().count()).isEqualTo(2_400_000);
    }

    @Test
    void twoLanesHaveRoomForAThousandBusySketches() throws Exception {
        LongAggregator aggregator = withLanes(2, Aggregator.builder().quantiles());

        for (int seed = 0; seed < 2; seed++) {
            Random random = new Random(seed);
            onAnotherOwner(() -> {
                for (int i = 0; i < 1_000_000; i++) {
                    aggregator.offer(random.nextInt(1_000), Math.exp(random.nextDouble() * 20));
                }
            });
        }

        assertThat(Inside.watch(aggregator).largestLaneBytes())
                .as("more than a lane could keep if every other were open")
                .isGreaterThan(SUB_ROW_BYTES / 12);
        assertThat(aggregator.stats().hotKeys()).isEqualTo(1_000);
    }

    @Test
    void sketchesThatGrowSlowlyPastTheShareKeepTheirSubRows() throws Exception {
        int lanes = MOST_LANES / 2;
        LongAggregator aggregator = withLanes(lanes, Aggregator.builder().quantiles());
        LaneWatch watch = Inside.watch(aggregator);
        for (int lane = 1; lane < lanes; lane++) {
            onAnotherOwner(() -> aggregator.offer(0, 1));
        }
        int events = 3_000_000;
        long[] most = {0};

        onAnotherOwner(() -> {
            Random random = new Random(1);
            for (int i = 1; i <= events; i++) {
                // A sketch grows ninefold when its commonest bin has had 256 events.
                aggregator.offer(random.nextInt(100), i % 40 == 0 ? 1 : Math.exp(random.nextDouble() * 20));
                most[0] = i % 1_000 == 0 ? Math.max(most[0], watch.largestLaneBytes()) : most[0];
            }
        });

        assertThat(most[0]).isBetween(SUB_ROW_BYTES / lanes, ALL_BYTES / lanes);
        assertThat(aggregator.stats().hotKeys()).isEqualTo(100);
        assertThat(aggregator.drain().total().count()).isEqualTo(events + lanes - 1);
    }
}
