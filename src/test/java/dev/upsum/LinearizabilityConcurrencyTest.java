package dev.upsum;

import dev.upsum.internal.table.Tuning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Options;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.StressOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Lincheck compares every interleaving that it tries with a plain map. Segments split at two rows, and in the striped
 * cases every key is striped and folded back at each chance. {@code -Dlincheck.effort=4} searches longer.
 */
@Tag("lincheck")
class LinearizabilityConcurrencyTest {
    private static final int EFFORT = Integer.getInteger("lincheck.effort", 1);
    private static final Tuning TINY = new Tuning(2, 0, 2, false);
    private static final Tuning TINY_AND_HOT = new Tuning(2, 0, 2, true);

    @ParameterizedTest
    @ValueSource(classes = {Growing.class, Striped.class, Colliding.class})
    void everyExploredInterleavingMatchesAPlainMap(Class<?> subject) {
        // The arithmetic runs under a row's lock or on a copy, so a switch inside it shows nothing new.
        ModelCheckingOptions options = new ModelCheckingOptions()
                .loopBound(1_000)
                .addGuarantee(ManagedStrategyGuaranteeKt.forClasses(name -> name.startsWith("dev.upsum.internal.state.")
                                || name.matches("dev.upsum.(Summary|Snapshot|Harvest|Statistics).*"))
                        .allMethods()
                        .ignore());
        check(
                options.iterations(4 * EFFORT)
                        .invocationsPerIteration(60 * EFFORT)
                        .actorsPerThread(2),
                subject);
    }

    @ParameterizedTest
    @ValueSource(classes = {Growing.class, Striped.class, Colliding.class})
    void everyRealRaceMatchesAPlainMap(Class<?> subject) {
        check(
                new StressOptions()
                        .iterations(10 * EFFORT)
                        .invocationsPerIteration(600)
                        .actorsPerThread(4),
                subject);
    }

    private static void check(Options<?, ?> options, Class<?> subject) {
        options.threads(2)
                .actorsBefore(2)
                .actorsAfter(2)
                .sequentialSpecification(PlainMap.class)
                .check(subject);
    }

    private static String text(Summary summary) {
        return summary.count() + ":" + summary.sum() + ":" + summary.max();
    }

    private static <K> String text(Snapshot<K, Summary> snapshot) {
        Map<String, String> sorted = new TreeMap<>();
        snapshot.asMap().forEach((key, summary) -> sorted.merge(key.toString(), text(summary), String::concat));
        return sorted.toString();
    }

    @Param(name = "key", gen = IntGen.class, conf = "0:3")
    public abstract static class LongKeys {
        private final LongAggregator aggregator;

        LongKeys(Tuning tuning) {
            aggregator = Aggregator.builder().tuning(tuning).buildForLongKeys();
            // The segment is now full, so the next new key rebuilds it.
            aggregator.offer(0, 1L);
            aggregator.offer(1, 1L);
        }

        @Operation
        public void offer(@Param(name = "key") int key) {
            aggregator.offer(key, 2L);
        }

        @Operation
        public void offerFraction(@Param(name = "key") int key) {
            aggregator.offer(key, 0.5);
        }

        @Operation
        public String get(@Param(name = "key") int key) {
            return text(aggregator.get(key));
        }

        @Operation
        public String remove(@Param(name = "key") int key) {
            return text(aggregator.remove(key));
        }

        @Operation
        public String drain() {
            return text(aggregator.drain());
        }
    }

    public static final class Growing extends LongKeys {
        public Growing() {
            super(TINY);
        }
    }

    public static final class Striped extends LongKeys {
        public Striped() {
            super(TINY_AND_HOT);
        }
    }

    private record SameHash(int id) {
        @Override
        public boolean equals(Object other) {
            return other instanceof SameHash that && id == that.id;
        }

        @Override
        public int hashCode() {
            return 7;
        }

        @Override
        public String toString() {
            return Integer.toString(id);
        }
    }

    @Param(name = "key", gen = IntGen.class, conf = "0:3")
    public static final class Colliding {
        private final Aggregator<SameHash> aggregator =
                Aggregator.builder().variance().tuning(TINY_AND_HOT).build();

        public Colliding() {
            aggregator.offer(new SameHash(0), 1L);
            aggregator.offer(new SameHash(1), 1L);
        }

        @Operation
        public void offer(@Param(name = "key") int key) {
            aggregator.offer(new SameHash(key), 2L);
        }

        @Operation
        public String get(@Param(name = "key") int key) {
            return text(aggregator.get(new SameHash(key)));
        }

        @Operation
        public String remove(@Param(name = "key") int key) {
            return text(aggregator.remove(new SameHash(key)));
        }

        @Operation
        public String drain() {
            return text(aggregator.drain());
        }
    }

    public static final class PlainMap {
        private final Map<Integer, List<Double>> values = new TreeMap<>();

        public PlainMap() {
            add(0, 1);
            add(1, 1);
        }

        public void offer(int key) {
            add(key, 2);
        }

        public void offerFraction(int key) {
            add(key, 0.5);
        }

        public String get(int key) {
            List<Double> held = values.getOrDefault(key, List.of());
            double sum = held.stream().mapToDouble(value -> value).sum();
            return held.size() + ":" + sum + ":"
                    + held.stream().max(Double::compare).orElse(Double.NaN);
        }

        public String remove(int key) {
            String held = get(key);
            values.remove(key);
            return held;
        }

        public String drain() {
            Map<Integer, String> all = new TreeMap<>();
            values.keySet().forEach(key -> all.put(key, get(key)));
            values.clear();
            return all.toString();
        }

        private void add(int key, double value) {
            values.computeIfAbsent(key, absent -> new ArrayList<>()).add(value);
        }
    }
}
