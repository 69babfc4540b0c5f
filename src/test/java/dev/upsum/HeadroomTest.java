package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.internal.table.Headroom;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The check for stack room at its weakest: compiled into small frames, before a change that is interpreted in large ones. */
class HeadroomTest {
    /** Options for a child JVM that then calls {@link #compileHeadroom}. */
    static final List<String> ONLY_HEADROOM_COMPILED = List.of(
            "-Xbatch",
            "-XX:-TieredCompilation",
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=compileonly," + Headroom.class.getName() + "::*");

    static void compileHeadroom() {
        for (int i = 0; i < 20_000; i++) {
            Headroom.forEvent();
            Headroom.forBatch();
        }
    }

    @Test
    void theDeepestChangesAreWhollyInOrOut() throws Exception {
        assertThat(ChildJvm.run(ONLY_HEADROOM_COMPILED, NearlyFull.class)).isEqualTo("exact");
    }

    static final class NearlyFull {
        /** Outside a sketch's window, but so near it that adding it asks whether to widen that. */
        private static final double OUTLIER = 1e-60;

        public static void main(String[] arguments) throws Exception {
            compileHeadroom();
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
            FullStack.attempt(40, () -> call.accept(tested));

            Summary found = tested.get("key");
            Aggregator<String> unhurried = filled(settings, call);
            for (long count = unhurried.get("key").count(); count < found.count(); count++) {
                call.accept(unhurried);
            }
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
    }
}
