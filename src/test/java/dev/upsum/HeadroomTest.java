package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.internal.table.Headroom;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The check for stack room at its weakest: compiled into small frames, before a change that is interpreted in large ones. */
class HeadroomTest {
    @Test
    void theDeepestChangesAreWhollyInOrOut() throws Exception {
        List<String> onlyHeadroomCompiled = List.of(
                "-Xbatch",
                "-XX:-TieredCompilation",
                "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=compileonly," + Headroom.class.getName() + "::*");

        assertThat(ChildJvm.run(onlyHeadroomCompiled, NearlyFull.class)).isEqualTo("exact");
    }

    static final class NearlyFull {
        /** Outside a sketch's window, but so near it that adding it asks whether to widen that. */
        private static final double OUTLIER = 1e-60;

        private final Aggregator<String> aggregator;
        private final Consumer<Aggregator<String>> call;
        private int overflowed;
        private int returned;

        NearlyFull(Aggregator<String> aggregator, Consumer<Aggregator<String>> call) {
            this.aggregator = aggregator;
            this.call = call;
        }

        public static void main(String[] arguments) throws Exception {
            for (int i = 0; i < 20_000; i++) {
                Headroom.forEvent();
                Headroom.forBatch();
            }
            List<Supplier<AggregatorBuilder>> settings = List.of(
                    () -> Aggregator.builder().variance(),
                    () -> Aggregator.builder().variance().quantiles(),
                    () -> Aggregator.builder().variance().exactQuantiles(100_000),
                    () -> Aggregator.builder()
                            .variance()
                            .distinct(Distinct.values().withLog2m(17).withExplicitThreshold(0)));
            for (Supplier<AggregatorBuilder> each : settings) {
                for (Way way : List.of(Way.DIRECT, Way.RESTLESS)) {
                    Aggregator<String> source = each.get().build();
                    source.offer("key", OUTLIER);
                    Snapshot<String, Summary> part = source.drain();
                    check(way.on(each.get()), into -> into.offer("key", OUTLIER));
                    check(way.on(each.get()), into -> into.merge(part));
                }
            }
            System.out.println("exact");
        }

        private static void check(AggregatorBuilder settings, Consumer<Aggregator<String>> call) throws Exception {
            Aggregator<String> tested = filled(settings.retainDrained(), call);
            NearlyFull run = new NearlyFull(tested, call);
            FutureTask<Void> overflowing = new FutureTask<>(run::recurse, null);
            Thread thread = new Thread(null, overflowing, "deep", 200_000);
            thread.setDaemon(true);
            thread.start();
            overflowing.get(60, TimeUnit.SECONDS);

            Summary found = tested.get("key");
            Aggregator<String> unhurried = filled(settings, call);
            for (long count = unhurried.get("key").count(); count < found.count(); count++) {
                call.accept(unhurried);
            }
            assertThat(run.overflowed).isPositive();
            Summary expected = unhurried.get("key");
            for (Summary state : List.of(found, tested.drain().total())) {
                // Reading stored bytes checks that a sketch holds exactly as many events as the count says.
                assertThat(Summary.fromBytes(state.toBytes()).count()).isEqualTo(expected.count());
                assertThat(state.populationVariance()).isCloseTo(expected.populationVariance(), withinPercentage(1e-7));
            }
        }

        private static Aggregator<String> filled(AggregatorBuilder settings, Consumer<Aggregator<String>> call) {
            Aggregator<String> aggregator = settings.build();
            Random random = new Random(1);
            for (int i = 0; i < 600; i++) {
                aggregator.offer("key", Math.exp(random.nextGaussian() * 40));
            }
            for (int i = 0; i < 20; i++) {
                call.accept(aggregator);
            }
            return aggregator;
        }

        /** Calls at every depth on the way back up, and so overflows at each point of the call in turn. */
        @SuppressWarnings("InfiniteRecursion")
        private void recurse() {
            try {
                recurse();
            } catch (StackOverflowError bottom) {
                // The calls start here.
            }
            if (returned < 40) {
                try {
                    call.accept(aggregator);
                    returned++;
                } catch (StackOverflowError expected) {
                    overflowed++;
                }
            }
        }
    }
}
