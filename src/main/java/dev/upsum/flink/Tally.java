package dev.upsum.flink;

import dev.upsum.Statistics;
import dev.upsum.Summary;
import dev.upsum.SummaryParts;
import java.math.BigDecimal;

/**
 * The count, sum and extremes of whole numbers, in one object where an accumulator takes five. With many keys, most of a task's time goes
 * to fetching states and to collecting them as garbage. What it cannot take, it refuses with nothing changed. Not thread-safe.
 */
final class Tally {
    private static final int DIGITS_OF_A_LONG = 18;

    private long count;
    private long sum;
    private double min = Double.POSITIVE_INFINITY;
    private double max = Double.NEGATIVE_INFINITY;

    boolean tryAdd(long value) {
        return tryAdd(1, value, (double) value, (double) value);
    }

    boolean tryMerge(Summary plain) {
        if (plain.count() == 0) {
            return true;
        }
        BigDecimal exact = SummaryParts.exactSum(plain);
        return exact.scale() == 0
                && exact.precision() <= DIGITS_OF_A_LONG
                && tryAdd(plain.count(), exact.longValue(), plain.min(), plain.max());
    }

    private boolean tryAdd(long events, long value, double least, double greatest) {
        long next = sum + value;
        if (((sum ^ next) & (value ^ next)) < 0) {
            return false;
        }
        count += events;
        sum = next;
        min = least < min ? least : min;
        max = greatest > max ? greatest : max;
        return true;
    }

    Summary toSummary(Statistics plain) {
        return count == 0
                ? plain.empty()
                : SummaryParts.of(plain, count, BigDecimal.valueOf(sum), min, max)
                        .toSummary();
    }
}
