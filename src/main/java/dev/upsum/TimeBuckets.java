package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.snapshot.Grouping;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneRules;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** How a time series cuts time into buckets, and how long it keeps them. Immutable and thread-safe. */
public final class TimeBuckets {
    static final int LAST_DAY = 31;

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
        return new TimeBuckets(new Boundaries(width.toMillis(), ChronoUnit.MILLIS, null, 1), FOREVER);
    }

    /** The hours of a zone's clocks. An hour that is repeated when they go back is two buckets. */
    public static TimeBuckets hours(ZoneId zone) {
        return calendar(ChronoUnit.HOURS, zone, 1);
    }

    /** The days of a zone, each from its first instant, however long it is. */
    public static TimeBuckets days(ZoneId zone) {
        return calendar(ChronoUnit.DAYS, zone, 1);
    }

    /** The weeks of a zone, from Monday. */
    public static TimeBuckets weeks(ZoneId zone) {
        return weeks(zone, DayOfWeek.MONDAY);
    }

    /** The weeks of a zone, from any day. */
    public static TimeBuckets weeks(ZoneId zone, DayOfWeek firstDay) {
        return calendar(
                ChronoUnit.WEEKS,
                zone,
                Objects.requireNonNull(firstDay, "firstDay").getValue());
    }

    /** The calendar months of a zone. */
    public static TimeBuckets months(ZoneId zone) {
        return months(zone, 1);
    }

    /**
     * The months of a zone from a billing day, or from the last day of a month that is too short for it.
     *
     * @throws IllegalArgumentException unless the day is from 1 to 31
     */
    public static TimeBuckets months(ZoneId zone, int firstDay) {
        if (firstDay < 1 || firstDay > LAST_DAY) {
            throw new IllegalArgumentException("a month's first day must be from 1 to 31, but was " + firstDay
                    + "; for the last day of every month pass 31");
        }
        return calendar(ChronoUnit.MONTHS, zone, firstDay);
    }

    private static TimeBuckets calendar(ChronoUnit unit, ZoneId zone, int firstDay) {
        return new TimeBuckets(
                new Boundaries(unit.getDuration().toMillis(), unit, zone.normalized(), firstDay), FOREVER);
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
     * The start of the bucket that holds {@code time}.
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

    /**
     * Combines a snapshot's buckets into these, oldest first. The result knows its new buckets, so a series or a table of them accepts
     * it. The overflow has no time, and stays as it is.
     *
     * @throws IllegalArgumentException if one of its buckets lies partly in two of these, or if it does not know its buckets, as after a
     *     {@link Snapshot#rollUp}
     */
    public <K, V> Snapshot<Bucket<K>, V> regroup(Snapshot<Bucket<K>, V> snapshot) {
        TimeBuckets finer = BucketLabels.known(snapshot.buckets)
                .filter(known -> known.strayStart(snapshot) == null)
                .orElseThrow(
                        () -> new IllegalArgumentException(
                                "cannot regroup a snapshot that does not know its buckets,"
                                        + " as one of them might straddle two of [" + label()
                                        + "]; regroup the snapshot of a series or a"
                                        + " store before any rollUp, or merge this one into a series of the very buckets that it was rolled up to"));
        List<Bucket<K>> keys = snapshot.rows.keys();
        Map<Instant, IntList> rowsByStart = new TreeMap<>();
        for (int i = 0; i < keys.size(); i++) {
            rowsByStart
                    .computeIfAbsent(keys.get(i).start(), any -> new IntArrayList())
                    .add(i);
        }
        Grouping<Bucket<K>> coarser = new Grouping<>(snapshot.type.format);
        rowsByStart.forEach((start, rows) -> {
            requireNoStraddle(finer, start);
            Instant moved = startOf(start);
            rows.forEach((int i) -> coarser.add(
                    new Bucket<>(keys.get(i).key(), moved),
                    snapshot.rows.states().get(i)));
        });
        return new Snapshot<>(snapshot.type, coarser.toRows(snapshot.rows.overflow()), label());
    }

    private void requireNoStraddle(TimeBuckets finer, Instant start) {
        if (isStraddledBy(finer, start)) {
            throw new IllegalArgumentException("cannot put [" + finer.label() + "] into [" + label()
                    + "]: the bucket from " + start + " to " + finer.endOf(start) + " straddles two, which meet at "
                    + endOf(start)
                    + "; aggregate in buckets that fit into these, such as the hours or days of their zone");
        }
    }

    private boolean isStraddledBy(TimeBuckets others, Instant time) {
        return endOf(time).isBefore(others.endOf(time));
    }

    void requireStarts(Snapshot<?, ?> snapshot) {
        Instant stray = strayStart(snapshot);
        if (stray != null) {
            BucketLabels.known(snapshot.buckets).ifPresent(own -> requireNoStraddle(own, stray));
            throw new IllegalArgumentException("no bucket of [" + label() + "] starts at " + stray
                    + "; use TimeBuckets.regroup first, or rollUp the snapshot with TimeBuckets.startOf");
        }
    }

    /** A start in the snapshot at which none of these buckets starts, or one that is known to be too short, if there is one. */
    @Nullable
    Instant strayStart(Snapshot<?, ?> snapshot) {
        TimeBuckets own = label().equals(snapshot.buckets)
                ? this
                : BucketLabels.known(snapshot.buckets).orElse(this);
        Instant checked = null;
        for (Object key : snapshot.rows.keys()) {
            if (key instanceof Bucket<?> bucket && !bucket.start().equals(checked)) {
                checked = bucket.start();
                if (!startOf(checked).equals(checked) || isStraddledBy(own, checked)) {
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
                && boundaries.firstDay() == that.boundaries.firstDay()
                && retainMillis == that.retainMillis
                && Objects.equals(rules(), that.rules());
    }

    private @Nullable ZoneRules rules() {
        ZoneId zone = boundaries.zone();
        return zone == null ? null : zone.getRules();
    }

    @Override
    public int hashCode() {
        return Objects.hash(boundaries.widthMillis(), boundaries.firstDay(), retainMillis, rules());
    }

    @Override
    public String toString() {
        return retainMillis == FOREVER ? label() : label() + ", retained for " + Duration.ofMillis(retainMillis);
    }
}
