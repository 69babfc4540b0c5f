package dev.upsum.benchmarks.quantiles;

import dev.upsum.AggregatorBuilder;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.time.Instant;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;

/** One service's response times over a day: the same events on every pass, generated rather than stored. */
public record Day(int values) {
    public static final String KEY = "checkout";
    public static final Instant START = Instant.parse("2026-03-02T00:00:00Z");
    public static final Instant END = START.plus(Duration.ofDays(1));
    static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));

    private static final int CHUNK = 1 << 13;
    private static final long EDGE_MILLIS = Duration.ofMinutes(30).toMillis();

    interface Events<E extends Exception> {
        void accept(long epochMillis, double value) throws E;
    }

    /** Microseconds: a median of 22 ms, and about 900 ms at p99.99. */
    static double responseTime(SplittableRandom random) {
        return Math.exp(10 + random.nextGaussian());
    }

    static Instant randomFrom() {
        return START.plusMillis(ThreadLocalRandom.current().nextLong(EDGE_MILLIS));
    }

    static Instant randomTo() {
        return END.minusMillis(ThreadLocalRandom.current().nextLong(EDGE_MILLIS));
    }

    <E extends Exception> void forEach(Stopwatch watch, Events<E> events) throws E {
        SplittableRandom random = new SplittableRandom(1);
        long[] times = new long[CHUNK];
        double[] responses = new double[CHUNK];
        for (int done = 0; done < values; done += CHUNK) {
            int first = done;
            int count = Math.min(CHUNK, values - done);
            watch.leaveOut(() -> {
                for (int i = 0; i < count; i++) {
                    times[i] = timeOf(first + i);
                    responses[i] = responseTime(random);
                }
            });
            for (int i = 0; i < count; i++) {
                events.accept(times[i], responses[i]);
            }
        }
    }

    // Traffic rises and falls, so that no one size of bucket decides the result.
    private long timeOf(int event) {
        double share = (double) event / values;
        double time = share + Math.sin(2 * Math.PI * share) / (6 * Math.PI);
        return START.toEpochMilli() + (long) (time * (double) (END.toEpochMilli() - START.toEpochMilli()));
    }

    public TimeSeriesAggregator<String> offeredTo(AggregatorBuilder builder) {
        return offeredTo(builder, new Stopwatch());
    }

    TimeSeriesAggregator<String> offeredTo(AggregatorBuilder builder, Stopwatch watch) {
        TimeSeriesAggregator<String> series = builder.buildTimeSeries(MINUTES);
        forEach(
                watch,
                (millis, value) -> series.at(Instant.ofEpochMilli(millis)).offer(KEY, value));
        watch.leaveOut(() -> checkNothingWasLost(series.get(KEY, START, END).count()));
        return series;
    }

    void checkNothingWasLost(long count) {
        if (count != values) {
            throw new AssertionError("found " + count + " of " + values + " events");
        }
    }

    public double[] toArray() {
        SplittableRandom random = new SplittableRandom(1);
        double[] all = new double[values];
        for (int i = 0; i < values; i++) {
            all[i] = responseTime(random);
        }
        return all;
    }
}
