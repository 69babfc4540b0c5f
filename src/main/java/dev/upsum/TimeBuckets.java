package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Options;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneRules;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a time series cuts time into buckets, and how long it keeps them. Immutable and thread-safe. */
public final class TimeBuckets {
    private static final long FOREVER = Options.UNLIMITED;
    private static final Duration LONGEST = Duration.ofDays(36_525);

    final Boundaries boundaries;
    final long retainMillis;

    private TimeBuckets(Boundaries boundaries, long retainMillis) {
        this.boundaries = boundaries;
        this.retainMillis = retainMillis;
    }

    /**
     * Buckets of one width, counted from the epoch.
     *
     * @throws IllegalArgumentException unless the width is whole milliseconds, from one up to 100 years
     */
    public static TimeBuckets of(Duration width) {
        if (width.isNegative()
                || width.isZero()
                || width.compareTo(LONGEST) > 0
                || width.toNanosPart() % 1_000_000 != 0) {
            throw new IllegalArgumentException(
                    "a bucket's width must be whole milliseconds, from 1 ms to 100 years, but was " + width);
        }
        return new TimeBuckets(new Boundaries(width.toMillis(), ChronoUnit.MILLIS, null), FOREVER);
    }

    /** The hours of a zone's clocks. An hour that is repeated when they go back is two buckets. */
    public static TimeBuckets hours(ZoneId zone) {
        return calendar(ChronoUnit.HOURS, zone);
    }

    /** The days of a zone, each from its first instant, however long it is. */
    public static TimeBuckets days(ZoneId zone) {
        return calendar(ChronoUnit.DAYS, zone);
    }

    /** The weeks of a zone, from Monday. */
    public static TimeBuckets weeks(ZoneId zone) {
        return calendar(ChronoUnit.WEEKS, zone);
    }

    /** The calendar months of a zone. */
    public static TimeBuckets months(ZoneId zone) {
        return calendar(ChronoUnit.MONTHS, zone);
    }

    private static TimeBuckets calendar(ChronoUnit unit, ZoneId zone) {
        return new TimeBuckets(new Boundaries(unit.getDuration().toMillis(), unit, zone.normalized()), FOREVER);
    }

    /**
     * The same buckets, each of which expires once the clock is {@code retention} past its end. Event times never move
     * that horizon. Without this, nothing expires.
     *
     * @throws IllegalArgumentException unless the retention is positive
     */
    public TimeBuckets retain(Duration retention) {
        return new TimeBuckets(boundaries, positiveMillis("retention", retention));
    }

    /**
     * The start of the bucket that holds {@code time}, as for rolling a snapshot up to these buckets.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public Instant startOf(Instant time) {
        return Instant.ofEpochMilli(
                boundaries.spanOf(Boundaries.eventMillis(time)).start());
    }

    /**
     * The end of the bucket that holds {@code time}, which is the start of the next.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public Instant endOf(Instant time) {
        return Instant.ofEpochMilli(
                boundaries.spanOf(Boundaries.eventMillis(time)).end());
    }

    void requireStarts(Snapshot<?, ?> snapshot) {
        Instant stray = strayStart(snapshot);
        if (stray != null) {
            throw new IllegalArgumentException("no bucket of [" + label() + "] starts at " + stray
                    + "; rollUp the snapshot with TimeBuckets.startOf first");
        }
    }

    /** A start in the snapshot at which none of these buckets starts, if there is one. */
    @Nullable
    Instant strayStart(Snapshot<?, ?> snapshot) {
        Instant checked = null;
        for (Object key : snapshot.rows.keys()) {
            if (key instanceof Bucket<?> bucket && !bucket.start().equals(checked)) {
                checked = bucket.start();
                if (!startOf(checked).equals(checked)) {
                    return checked;
                }
            }
        }
        return null;
    }

    /** Rounds up. */
    static long positiveMillis(String name, Duration duration) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException(name + " must be positive, but was " + duration);
        }
        return duration.toSeconds() >= Boundaries.MAX_MILLIS / 1000
                ? Boundaries.MAX_MILLIS
                : duration.plusNanos(999_999).toMillis();
    }

    String label() {
        return boundaries.label();
    }

    /** Zones are compared by their rules, so two names of one, such as Europe/Kiev and Europe/Kyiv, are equal. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TimeBuckets that
                && boundaries.unit() == that.boundaries.unit()
                && boundaries.widthMillis() == that.boundaries.widthMillis()
                && retainMillis == that.retainMillis
                && Objects.equals(rules(), that.rules());
    }

    private @Nullable ZoneRules rules() {
        ZoneId zone = boundaries.zone();
        return zone == null ? null : zone.getRules();
    }

    @Override
    public int hashCode() {
        return Objects.hash(boundaries.widthMillis(), retainMillis, rules());
    }

    @Override
    public String toString() {
        return retainMillis == FOREVER ? label() : label() + ", retained for " + Duration.ofMillis(retainMillis);
    }
}
