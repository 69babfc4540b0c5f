package dev.upsum.internal.engine;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAdjusters;
import java.time.zone.ZoneOffsetTransition;
import org.jspecify.annotations.Nullable;

/**
 * Where time buckets start and end.
 *
 * @param widthMillis the usual width, which no more than a rare bucket falls far short of
 * @param zone null for buckets of one width, counted from the epoch
 * @param firstDay of a week, from 1 for Monday, or of a month; otherwise 1
 */
public record Boundaries(
        long widthMillis, ChronoUnit unit, @Nullable ZoneId zone, int firstDay) {
    /** Times are kept this near the epoch, about 73 million years, so that no sum of them overflows. */
    public static final long MAX_MILLIS = 1L << 61;

    private static final long HOUR = Duration.ofHours(1).toMillis();
    private static final long DAY = Duration.ofDays(1).toMillis();

    /**
     * Where a window begins that ends with the millisecond {@code now}. Whole hours or days are counted on the zone's
     * clocks and calendar, so that a change of offset does not alter how many buckets start in it.
     */
    public long startOfTrailing(long now, long windowMillis) {
        if (zone == null || windowMillis % (unit == ChronoUnit.HOURS ? HOUR : DAY) != 0) {
            return now + 1 - windowMillis;
        } else if (unit == ChronoUnit.HOURS) {
            return hoursBefore(spanOf(now).start(), windowMillis / HOUR - 1, zone);
        }
        LocalDate today = LocalDate.ofInstant(
                Instant.ofEpochMilli(new Boundaries(DAY, ChronoUnit.DAYS, zone, 1)
                        .spanOf(now)
                        .start()),
                zone);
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

    public Span spanOf(long millis) {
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
            case WEEKS -> date.with(TemporalAdjusters.previousOrSame(DayOfWeek.of(firstDay)));
            case MONTHS -> billingDayIn(date.isBefore(billingDayIn(date)) ? date.minusMonths(1) : date);
            default -> date;
        };
        // Clocks that go back across midnight show yesterday again after today has begun.
        while (firstMillis(after(first), zone) <= millis) {
            first = after(first);
        }
        return new Span(firstMillis(first, zone), firstMillis(after(first), zone));
    }

    private LocalDate after(LocalDate first) {
        return unit == ChronoUnit.MONTHS ? billingDayIn(first.plusMonths(1)) : first.plus(1, unit);
    }

    private LocalDate billingDayIn(LocalDate month) {
        return month.withDayOfMonth(Math.min(firstDay, month.lengthOfMonth()));
    }

    private static long firstMillis(LocalDate date, ZoneId zone) {
        return date.atStartOfDay(zone).toInstant().toEpochMilli();
    }

    public static long eventMillis(Instant time) {
        long millis = clampedMillis(time);
        if (Math.abs(millis) == MAX_MILLIS) {
            throw new IllegalArgumentException(
                    "an event time must be within 73 million years of 1970, but was " + time);
        }
        return millis;
    }

    /** Rounds down, and brings a time beyond every event to the edge of their range. */
    public static long clampedMillis(Instant time) {
        long seconds = time.getEpochSecond();
        return Math.abs(seconds) >= MAX_MILLIS / 1000 ? Long.signum(seconds) * MAX_MILLIS : time.toEpochMilli();
    }

    public static int nanosOfMilli(Instant time) {
        return time.get(ChronoField.NANO_OF_SECOND) % 1_000_000;
    }

    /** Names the boundaries. It is part of the stored form. */
    public String label() {
        String from =
                firstDay == 1 ? "" : " from " + (unit == ChronoUnit.WEEKS ? DayOfWeek.of(firstDay) : "day " + firstDay);
        return zone == null ? Duration.ofMillis(widthMillis).toString() : unit + from + " in " + zone;
    }
}
