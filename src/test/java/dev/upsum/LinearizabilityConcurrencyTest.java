package dev.upsum;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.ingest.LaneWatch.Seen;
import dev.upsum.internal.table.Shard;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Options;
import org.jetbrains.lincheck.datastructures.Param;
import org.jetbrains.lincheck.datastructures.StressOptions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Lincheck compares every interleaving that it tries with a plain model. Lanes hold two events, so a few calls fill, fold and end
 * them. {@code -Dlincheck.effort=4} searches longer.
 */
@Tag("lincheck")
class LinearizabilityConcurrencyTest {
    private static final int EFFORT = Integer.getInteger("lincheck.effort", 1);

    /** These run under a lock or on a copy, so a switch inside them shows nothing new. */
    private static final Pattern UNSHARED = Pattern.compile(
            "dev.upsum.(Summary|Snapshot|Statistics|internal.(state|snapshot|table.Headroom|table.Header)).*");

    /** Lincheck asks at every call. */
    private static final Map<String, Boolean> IGNORED = new ConcurrentHashMap<>();

    static Stream<Arguments> subjects() {
        return Stream.of(
                Arguments.of(ChangingHands.class, Model.class),
                Arguments.of(SharedAndColliding.class, Model.class),
                Arguments.of(Rejecting.class, RejectingModel.class),
                Arguments.of(Retaining.class, RetainingModel.class),
                Arguments.of(Expiring.class, ExpiringModel.class),
                Arguments.of(Direct.class, Model.class),
                Arguments.of(Owned.class, Model.class),
                Arguments.of(Folding.class, FoldingModel.class));
    }

    /** Model checking spends seconds on each subject before it starts, so the later ones wait for a longer search. */
    static Stream<Arguments> subjectsToExplore() {
        return subjects().limit(3L * EFFORT);
    }

    @ParameterizedTest
    @MethodSource("subjectsToExplore")
    void everyExploredInterleavingMatchesTheModel(Class<?> subject, Class<?> model) {
        ModelCheckingOptions options = new ModelCheckingOptions()
                .loopBound(1_000)
                .addGuarantee(ManagedStrategyGuaranteeKt.forClasses(
                                name -> IGNORED.computeIfAbsent(name, UNSHARED.asMatchPredicate()::test))
                        .allMethods()
                        .ignore())
                // A courtesy that ends by the clock, which the model checker stops.
                .addGuarantee(ManagedStrategyGuaranteeKt.forClasses(Shard.class.getName())
                        .methods("letWritersPass")
                        .ignore());
        check(
                options.iterations(2 * EFFORT)
                        .invocationsPerIteration(50 * EFFORT)
                        .actorsPerThread(2),
                subject,
                model);
    }

    @ParameterizedTest
    @MethodSource("subjects")
    void everyRealRaceMatchesTheModel(Class<?> subject, Class<?> model) {
        check(
                new StressOptions()
                        .iterations(8 * EFFORT)
                        .invocationsPerIteration(200)
                        .actorsPerThread(4),
                subject,
                model);
    }

    private static void check(Options<?, ?> options, Class<?> subject, Class<?> model) {
        options.threads(2)
                .actorsBefore(2)
                .actorsAfter(2)
                .sequentialSpecification(model)
                .check(subject);
    }

    private static String text(Summary summary) {
        return summary.count() + ":" + summary.sum();
    }

    private static <K> String text(Snapshot<K, Summary> snapshot, Function<K, String> name) {
        Map<String, String> sorted = new TreeMap<>();
        snapshot.asMap().forEach((key, summary) -> sorted.merge(name.apply(key), text(summary), String::concat));
        return sorted + text(snapshot.overflow());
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

    /** Starts with the keys 0 and 1, and with events of key 0 in a lane and a sub-row, if its way has them. */
    @Param(name = "key", gen = IntGen.class, conf = "0:3")
    public abstract static class Subject {
        private final KeyKind.Subject subject;
        private final IntFunction<Object> keys;
        private final List<Snapshot<Object, Summary>> partials = new ArrayList<>();

        Subject(boolean longKeys, AggregatorBuilder builder, Seen... mustSee) {
            KeyKind kind = longKeys ? KeyKind.LONGS : KeyKind.COLLIDING;
            subject = kind.build(builder);
            keys = longKeys ? Long::valueOf : SameHash::new;
            SummaryAccumulator four = builder.buildAccumulator();
            four.offer(4);
            for (int key = 0; key < 4; key++) {
                partials.add(Snapshot.of(
                        Map.of(keys.apply(key), four.summary()),
                        four.summary().statistics().empty()));
            }
            LaneWatch watch = Inside.watch(subject.drainable());
            for (int key : Model.FIRST_KEYS) {
                subject.recorder().offer(keys.apply(key), 1L);
                watch.look();
            }
            if (!watch.look().containsAll(List.of(mustSee))) {
                throw new AssertionError("only reached " + watch.look());
            }
        }

        private static boolean accepted(Runnable call) {
            try {
                call.run();
                return true;
            } catch (IllegalStateException full) {
                return false;
            }
        }

        @Operation
        public boolean offer(@Param(name = "key") int key) {
            return accepted(() -> subject.recorder().offer(keys.apply(key), 2L));
        }

        @Operation
        public boolean offerFraction(@Param(name = "key") int key) {
            return accepted(() -> subject.recorder().offer(keys.apply(key), 0.5));
        }

        /** Of one event, as others may see part of a longer batch. */
        @Operation
        public boolean offerAll(@Param(name = "key") int key) {
            return accepted(() -> subject.batches().offerAll(new Object[] {keys.apply(key)}, new double[] {3}, 0, 1));
        }

        @Operation
        public boolean merge(@Param(name = "key") int key) {
            return accepted(() -> subject.drainable().merge(partials.get(key)));
        }

        @Operation
        public String get(@Param(name = "key") int key) {
            return text(subject.get(keys.apply(key)));
        }

        @Operation
        public String remove(@Param(name = "key") int key) {
            return text(subject.remove(keys.apply(key)));
        }

        @Operation
        public String drain() {
            return text(subject.drainable().drain(), Object::toString);
        }
    }

    public static final class Direct extends Subject {
        public Direct() {
            super(true, Way.DIRECT.tiny());
        }
    }

    public static final class Owned extends Subject {
        public Owned() {
            super(true, Way.OWNED.tiny(), Seen.OWNED_LANE, Seen.SUB_ROWS);
        }
    }

    public static final class ChangingHands extends Subject {
        public ChangingHands() {
            super(true, Way.RESTLESS.tiny(), Seen.OWNED_LANE, Seen.ENDED_LANE);
        }
    }

    public static final class SharedAndColliding extends Subject {
        public SharedAndColliding() {
            super(false, Way.SHARED.tiny(), Seen.SHARED_LANE, Seen.BYPASS);
        }
    }

    public static final class Rejecting extends Subject {
        public Rejecting() {
            super(true, Way.SHARED.tiny().maxKeys(3, WhenFull.REJECT), Seen.SHARED_LANE);
        }
    }

    public static final class Folding extends Subject {
        public Folding() {
            super(false, Way.SHARED.tiny().maxKeys(3, WhenFull.FOLD), Seen.SHARED_LANE);
        }
    }

    public static final class Retaining extends Subject {
        public Retaining() {
            super(true, Way.OWNED.tiny().retainDrained(), Seen.OWNED_LANE);
        }
    }

    /** Buckets of a second, of which the first expires once the clock has moved. The third key of a bucket spreads it. */
    @Param(name = "key", gen = IntGen.class, conf = "0:2")
    @Param(name = "second", gen = IntGen.class, conf = "0:1")
    public static final class Expiring {
        private volatile long now;
        private final TimeSeriesAggregator<Integer> series = Way.SHARED
                .tiny()
                .clock(() -> Instant.ofEpochSecond(now))
                .buildTimeSeries(TimeBuckets.of(Duration.ofSeconds(1)).retain(Duration.ofSeconds(5)));

        public Expiring() {
            IntStream.of(Model.FIRST_KEYS).forEach(key -> series.offer(key, 1L));
        }

        @Operation
        public void offer(@Param(name = "key") int key, @Param(name = "second") int second) {
            series.at(Instant.ofEpochSecond(second)).offer(key, 2L);
        }

        /** Of one bucket, as a range is not one instant. */
        @Operation
        public String get(@Param(name = "key") int key, @Param(name = "second") int second) {
            return text(series.get(key, Instant.ofEpochSecond(second), Instant.ofEpochSecond(second + 1L)));
        }

        @Operation
        public String drain() {
            return text(
                    series.drain(), bucket -> Long.toString(10 * bucket.start().getEpochSecond() + bucket.key()));
        }

        @Operation
        public void expire() {
            now = 6;
        }
    }

    public static class Model {
        static final int[] FIRST_KEYS = {1, 0, 0, 0, 0, 0, 0};
        private static final int OVERFLOW = -1;

        final Map<Integer, List<Double>> visible = new HashMap<>();
        final Map<Integer, List<Double>> undrained = new HashMap<>();
        int maxKeys = Integer.MAX_VALUE;
        boolean rejects;
        boolean retains;

        public Model() {
            IntStream.of(FIRST_KEYS).forEach(key -> add(key, 1));
        }

        public boolean offer(int key) {
            return add(key, 2);
        }

        public boolean offerFraction(int key) {
            return add(key, 0.5);
        }

        public boolean offerAll(int key) {
            return add(key, 3);
        }

        public boolean merge(int key) {
            return add(key, 4);
        }

        public String get(int key) {
            return text(visible, key);
        }

        public String remove(int key) {
            String held = get(key);
            visible.remove(key);
            undrained.remove(key);
            return held;
        }

        public String drain() {
            Map<String, String> all = new TreeMap<>();
            undrained.keySet().stream()
                    .filter(key -> key != OVERFLOW)
                    .forEach(key -> all.put(key.toString(), text(undrained, key)));
            String drained = all + text(undrained, OVERFLOW);
            undrained.clear();
            visible.keySet().removeIf(key -> !retains);
            return drained;
        }

        private static String text(Map<Integer, List<Double>> values, int key) {
            List<Double> held = values.getOrDefault(key, List.of());
            return held.size() + ":" + held.stream().mapToDouble(value -> value).sum();
        }

        final boolean add(int key, double value) {
            boolean fits = visible.containsKey(key)
                    || visible.keySet().stream()
                                    .filter(held -> held != OVERFLOW)
                                    .count()
                            < maxKeys;
            if (fits || !rejects) {
                visible.computeIfAbsent(fits ? key : OVERFLOW, absent -> new ArrayList<>())
                        .add(value);
                undrained
                        .computeIfAbsent(fits ? key : OVERFLOW, absent -> new ArrayList<>())
                        .add(value);
            }
            return fits || !rejects;
        }
    }

    public static final class RejectingModel extends Model {
        public RejectingModel() {
            maxKeys = 3;
            rejects = true;
        }
    }

    public static final class FoldingModel extends Model {
        public FoldingModel() {
            maxKeys = 3;
        }
    }

    public static final class RetainingModel extends Model {
        public RetainingModel() {
            retains = true;
        }
    }

    public static final class ExpiringModel extends Model {
        private boolean expired;

        public void offer(int key, int second) {
            if (second > 0 || !expired) {
                add(10 * second + key, 2);
            }
        }

        public String get(int key, int second) {
            return get(10 * second + key);
        }

        public void expire() {
            expired = true;
            IntStream.range(0, 10).forEach(this::remove);
        }
    }
}
