package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a snapshot knows of its time buckets, as the text that is stored: the {@link TimeBuckets#label} of its series, or
 * null for nothing. A roll-up may have moved the starts, so after one all that is known is {@code at least} a width.
 * Rows that a store has read merge as freely as those, and add which buckets they are {@code as in}.
 */
final class BucketLabels {
    private static final String AT_LEAST = "at least ";
    private static final String AS_IN = ", as in ";

    /** Unlike no label, it has a store check the starts. */
    private static final String OF_ANY_LENGTH = AT_LEAST + Duration.ofMillis(1);

    private BucketLabels() {}

    static boolean isExact(String label) {
        return !label.startsWith(AT_LEAST);
    }

    static @Nullable String rolledUp(@Nullable String label) {
        long width = label == null ? 0 : width(label);
        return width == 0 ? null : AT_LEAST + Duration.ofMillis(width);
    }

    static String unmoved(TimeBuckets buckets) {
        return rolledUp(buckets.label()) + AS_IN + buckets.label();
    }

    /** Empty if the starts may have moved. */
    static Optional<TimeBuckets> known(@Nullable String label) {
        if (label == null || isExact(label)) {
            return Optional.ofNullable(label).flatMap(BucketLabels::parse);
        }
        int at = label.indexOf(AS_IN);
        return at < 0 ? Optional.empty() : parse(label.substring(at + AS_IN.length()));
    }

    /** The label of two snapshots combined. Only two that each know their exact buckets can be refused. */
    static @Nullable String combined(Snapshot<?, ?> one, Snapshot<?, ?> other) {
        String left = one.buckets;
        String right = other.buckets;
        if (left == null || right == null) {
            return left == null ? right : left;
        } else if (isExact(left) && isExact(right)) {
            requireFit(right, left);
            return left;
        } else if (left.equals(right)) {
            return left;
        }
        String longer = width(left) >= width(right) ? left : right;
        String exact = isExact(left) ? left : right;
        Snapshot<?, ?> rolledUp = isExact(left) ? other : one;
        boolean fits = isExact(exact)
                && width(exact) == width(longer)
                && parse(exact)
                        .filter(buckets -> buckets.strayStart(rolledUp) == null)
                        .isPresent();
        return fits ? exact : rolledUp(longer);
    }

    static void requireFit(@Nullable String label, @Nullable String into) {
        if (label == null || into == null || label.equals(into)) {
            return;
        }
        boolean finer = width(into) < width(label);
        if (finer || (isExact(label) && (parse(label).isEmpty() || !parse(label).equals(parse(into))))) {
            throw new IllegalArgumentException("cannot merge buckets of [" + label + "] into buckets of [" + into + "]"
                    + (finer
                            ? ", which are finer, as each one's events would land at its start; use buckets as long or longer, or if you mean it pass Snapshot.of(s.asMap(), s.overflow())"
                            : "; regroup or rollUp the snapshot to the other's buckets first"));
        }
    }

    private static long width(String label) {
        return parse(isExact(label) ? label : label.substring(AT_LEAST.length()).split(AS_IN, 2)[0])
                .map(buckets -> buckets.boundaries.widthMillis())
                .orElse(0L);
    }

    /** Empty for a zone that this JVM does not know. */
    static Optional<TimeBuckets> parse(String label) {
        String[] unitAndZone = label.split(" in ", 2);
        try {
            if (unitAndZone.length == 1) {
                return Optional.of(TimeBuckets.of(Duration.parse(label)));
            }
            ZoneId zone = ZoneId.of(unitAndZone[1]);
            return Stream.of(
                            Stream.of(TimeBuckets.hours(zone), TimeBuckets.days(zone)),
                            Stream.of(DayOfWeek.values()).map(day -> TimeBuckets.weeks(zone, day)),
                            IntStream.rangeClosed(1, TimeBuckets.LAST_DAY)
                                    .mapToObj(day -> TimeBuckets.months(zone, day)))
                    .flatMap(Function.identity())
                    .filter(buckets -> buckets.label().equals(label))
                    .findFirst();
        } catch (DateTimeException | IllegalArgumentException unknown) {
            return Optional.empty();
        }
    }

    /**
     * Works out the label of one roll-up. A function that moves a start to a time inside a bucket may know finer
     * times, as from the key, so nothing is then known of the rows' length. For one thread.
     */
    static final class RollUp {
        private final @Nullable String source;

        /** Negative until a start first moves, as parsing is slow. */
        private long width = -1;

        private @Nullable TimeBuckets known;
        private boolean movedInside;
        private @Nullable Instant lastBoundary;

        RollUp(@Nullable String source) {
            this.source = source;
        }

        /** Returns the group. */
        <G> G noting(Object key, G group) {
            if (source != null && !movedInside && key instanceof Bucket<?> from && group instanceof Bucket<?> to) {
                movedInside = !to.start().equals(from.start()) && landsInside(source, from.start(), to.start());
            }
            return group;
        }

        private boolean landsInside(String label, Instant from, Instant to) {
            if (width < 0) {
                known = known(label).orElse(null);
                width = width(label);
            }
            // An earlier roll-up has left only the usual length to go by.
            return known == null
                    ? width > 0 && (Boundaries.clampedMillis(to) - Boundaries.clampedMillis(from)) % width != 0
                    : !isBoundary(known, to);
        }

        private boolean isBoundary(TimeBuckets buckets, Instant time) {
            long millis = Boundaries.clampedMillis(time);
            if (!time.equals(lastBoundary) && buckets.boundaries.spanOf(millis).start() != millis) {
                return false;
            }
            lastBoundary = time;
            return true;
        }

        @Nullable
        String label() {
            return movedInside ? OF_ANY_LENGTH : rolledUp(source);
        }
    }
}
