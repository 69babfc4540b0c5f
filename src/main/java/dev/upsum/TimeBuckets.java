package dev.upsum;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How a time series cuts time into buckets, and how long it keeps them. Immutable and thread-safe. */
public final class TimeBuckets {
    static final long FOREVER = Long.MAX_VALUE;
    /** Times are kept this near the epoch, about 73 million years, so that no sum of them overflows. */
    static final long MAX_MILLIS = 1L << 61;

    private static final long HOUR = Duration.ofHours(1).toMillis();
    private static final long DAY = Duration.ofDays(1).toMillis();
    private static final Duration LONGEST = Duration.ofDays(36_525);

    /** The half-open range of one bucket, in milliseconds since the epoch. */
    record Span(long start, long end) {}

    /** The usual width, which no more than a rare bucket falls far short of. */
    final long widthMillis;

    final long retainMillis;

    private final ChronoUnit unit;
    private final @Nullable ZoneId zone;

    private TimeBuckets(long widthMillis, ChronoUnit unit, @Nullable ZoneId zone, long retainMillis) {
        this.widthMillis = widthMillis;
        this.unit = unit;
        this.zone = zone;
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
        return new TimeBuckets(width.toMillis(), ChronoUnit.MILLIS, null, FOREVER);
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
        return new TimeBuckets(unit.getDuration().toMillis(), unit, zone.normalized(), FOREVER);
    }

    /**
     * The same buckets, each of which expires once the clock is {@code retention} past its end. Event times never move
     * that horizon. Without this, nothing expires.
     *
     * @throws IllegalArgumentException unless the retention is positive
     */
    public TimeBuckets retain(Duration retention) {
        return new TimeBuckets(widthMillis, unit, zone, positiveMillis("retention", retention));
    }

    /**
     * The start of the bucket that holds {@code time}, as for rolling a snapshot up to these buckets.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public Instant startOf(Instant time) {
        return Instant.ofEpochMilli(spanOf(eventMillis(time)).start());
    }

    /**
     * The end of the bucket that holds {@code time}, which is the start of the next.
     *
     * @throws IllegalArgumentException if the time is more than 73 million years from the epoch
     */
    public Instant endOf(Instant time) {
        return Instant.ofEpochMilli(spanOf(eventMillis(time)).end());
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
        for (Object key : snapshot.keys) {
            if (key instanceof Bucket<?> bucket && !bucket.start().equals(checked)) {
                checked = bucket.start();
                if (!startOf(checked).equals(checked)) {
                    return checked;
                }
            }
        }
        return null;
    }

    /**
     * Where a window begins that ends with the millisecond {@code now}. Whole hours or days are counted on the zone's
     * clocks and calendar, so that a change of offset does not alter how many buckets start in it.
     */
    long startOfTrailing(long now, long windowMillis) {
        if (zone == null || windowMillis % (unit == ChronoUnit.HOURS ? HOUR : DAY) != 0) {
            return now + 1 - windowMillis;
        } else if (unit == ChronoUnit.HOURS) {
            return hoursBefore(spanOf(now).start(), windowMillis / HOUR - 1, zone);
        }
        LocalDate today =
                LocalDate.ofInstant(Instant.ofEpochMilli(days(zone).spanOf(now).start()), zone);
        return firstMillis(today.minusDays(windowMillis / DAY - 1), zone);
    }

    /** Steps back from one bucket's start to another's, at one stride between two changes of offset. */
    private static long hoursBefore(long start, long hours, ZoneId zone) {
        while (hours > 0) {
            ZoneOffsetTransition change = zone.getRules().previousTransition(Instant.ofEpochMilli(start));
            long previous = hourOf(start - 1, zone).start();
            long whole =
                    change == null ? hours - 1 : Math.min(hours - 1, (previous - change.toEpochSecond() * 1000) / HOUR);
            start = previous - whole * HOUR;
            hours -= whole + 1;
        }
        return start;
    }

    Span spanOf(long millis) {
        if (zone == null) {
            long start = millis - Math.floorMod(millis, widthMillis);
            return new Span(start, start + widthMillis);
        }
        return unit == ChronoUnit.HOURS ? hourOf(millis, zone) : datesOf(millis, zone);
    }

    /** A change of offset cuts an hour short, which matters where clocks move by half an hour. */
    private static Span hourOf(long millis, ZoneId zone) {
        Instant time = Instant.ofEpochMilli(millis);
        long offset = zone.getRules().getOffset(time).getTotalSeconds() * 1000L;
        long start = millis - Math.floorMod(millis + offset, HOUR);
        ZoneOffsetTransition before = zone.getRules().previousTransition(time.plusMillis(1));
        ZoneOffsetTransition after = zone.getRules().nextTransition(time);
        return new Span(
                before == null ? start : Math.max(start, before.toEpochSecond() * 1000),
                after == null ? start + HOUR : Math.min(start + HOUR, after.toEpochSecond() * 1000));
    }

    private Span datesOf(long millis, ZoneId zone) {
        LocalDate date = LocalDate.ofInstant(Instant.ofEpochMilli(millis), zone);
        LocalDate first = switch (unit) {
            case WEEKS -> date.with(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY));
            case MONTHS -> date.withDayOfMonth(1);
            default -> date;
        };
        // Clocks that go back across midnight show yesterday again after today has begun.
        while (firstMillis(first.plus(1, unit), zone) <= millis) {
            first = first.plus(1, unit);
        }
        return new Span(firstMillis(first, zone), firstMillis(first.plus(1, unit), zone));
    }

    private static long firstMillis(LocalDate date, ZoneId zone) {
        return date.atStartOfDay(zone).toInstant().toEpochMilli();
    }

    static long eventMillis(Instant time) {
        long millis = clampedMillis(time);
        if (Math.abs(millis) == MAX_MILLIS) {
            throw new IllegalArgumentException(
                    "an event time must be within 73 million years of 1970, but was " + time);
        }
        return millis;
    }

    /** Rounds down, and brings a time beyond every event to the edge of their range. */
    static long clampedMillis(Instant time) {
        long seconds = time.getEpochSecond();
        return Math.abs(seconds) >= MAX_MILLIS / 1000 ? Long.signum(seconds) * MAX_MILLIS : time.toEpochMilli();
    }

    static int nanosOfMilli(Instant time) {
        return time.get(ChronoField.NANO_OF_SECOND) % 1_000_000;
    }

    /** Rounds up. */
    static long positiveMillis(String name, Duration duration) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException(name + " must be positive, but was " + duration);
        }
        return duration.toSeconds() >= MAX_MILLIS / 1000
                ? MAX_MILLIS
                : duration.plusNanos(999_999).toMillis();
    }

    /** Names the boundaries, and not the retention. It is part of the stored form. */
    String label() {
        return zone == null ? Duration.ofMillis(widthMillis).toString() : unit + " in " + zone;
    }

    /** Zones are compared by their rules, so two names of one, such as Europe/Kiev and Europe/Kyiv, are equal. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TimeBuckets that
                && unit == that.unit
                && widthMillis == that.widthMillis
                && retainMillis == that.retainMillis
                && Objects.equals(rules(), that.rules());
    }

    private @Nullable ZoneRules rules() {
        return zone == null ? null : zone.getRules();
    }

    @Override
    public int hashCode() {
        return Objects.hash(widthMillis, retainMillis, rules());
    }

    @Override
    public String toString() {
        return retainMillis == FOREVER ? label() : label() + ", retained for " + Duration.ofMillis(retainMillis);
    }
}
