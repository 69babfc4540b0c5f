package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.within;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExactQuantilesTest {
    private static final String KEY = "key";
    private static final TimeBuckets MINUTES = TimeBuckets.of(Duration.ofMinutes(1));

    @Test
    void interpolationIsThatOfSql() {
        Summary summary = summaryOf(40, 10, 30, 20);

        assertThat(summary.interpolatedQuantile(0)).isEqualTo(10);
        assertThat(summary.interpolatedQuantile(0.25)).isEqualTo(17.5);
        assertThat(summary.interpolatedQuantile(0.5)).isEqualTo(25);
        assertThat(summary.interpolatedQuantile(1)).isEqualTo(40);
        assertThat(summaryOf(7).interpolatedQuantile(0.3)).isEqualTo(7);
        assertThat(summaryOf().interpolatedQuantile(0.3)).isNaN();
    }

    @Test
    void interpolationBetweenHugeValuesStaysFinite() {
        assertThat(summaryOf(-Double.MAX_VALUE, Double.MAX_VALUE).interpolatedQuantile(0.5))
                .isZero();
        assertThat(summaryOf(Double.MAX_VALUE, Double.MAX_VALUE).interpolatedQuantile(0.3))
                .isEqualTo(Double.MAX_VALUE);
    }

    @Test
    void interpolationAmongManyValuesMatchesASortedArray() {
        Random random = new Random(1);
        double[] values = random.doubles(50_000, -1000, 1000).toArray();
        Summary summary = summaryOf(values);

        Arrays.sort(values);
        random.doubles(200).forEach(q -> {
            double position = q * (values.length - 1);
            int below = (int) position;
            assertThat(summary.interpolatedQuantile(q))
                    .isCloseTo(values[below] + (position - below) * (values[below + 1] - values[below]), within(1e-9));
        });
    }

    @Test
    void anOfferPastTheLimitIsRefusedUntilThereIsRoom() {
        Aggregator<Integer> aggregator =
                Aggregator.builder().exactQuantiles(100).build();
        IntStream.range(0, 100).forEach(i -> aggregator.offer(i % 2, i));
        Summary before = aggregator.snapshot().total();

        assertThatIllegalStateException()
                .isThrownBy(() -> aggregator.offer(2, 1))
                .withMessageContainingAll("100", "quantiles()");
        assertThat(aggregator.snapshot().total()).isEqualTo(before);
        assertThat(aggregator.size()).isEqualTo(2);

        aggregator.remove(0);
        IntStream.range(0, 50).forEach(i -> aggregator.offer(2, i));
        assertThatIllegalStateException().isThrownBy(() -> aggregator.offer(2, 1));
        aggregator.drain();
        IntStream.range(0, 100).forEach(i -> aggregator.offer(3, i));
        assertThat(aggregator.get(3).count()).isEqualTo(100);
    }

    @Test
    void aMergePastTheLimitChangesNothing() {
        Aggregator<Integer> aggregator =
                Aggregator.builder().exactQuantiles(100).build();
        IntStream.range(0, 60).forEach(i -> aggregator.offer(i % 10, i));
        Snapshot<Integer, Summary> before = aggregator.snapshot();

        assertThatIllegalStateException().isThrownBy(() -> aggregator.merge(before));
        assertThat(aggregator.snapshot().asMap()).isEqualTo(before.asMap());
    }

    @Test
    void aRangeThatCutsBucketsHasEveryStatisticOfItsOwnEvents() {
        TimeSeriesAggregator<String> series = Aggregator.builder()
                .exactQuantiles(10_000)
                .last()
                .distinct(Distinct.longIds())
                .buildTimeSeries(MINUTES);
        for (int second = 0; second < 180; second++) {
            for (int value = 9; value >= 5; value--) {
                series.at(Instant.ofEpochSecond(second)).offerWithId(KEY, 10 * second + value, second);
            }
        }

        Summary cut = series.get(KEY, Instant.ofEpochSecond(50), Instant.ofEpochSecond(130));

        assertThat(cut.count()).isEqualTo(400);
        assertThat(cut.sumAsLong()).isEqualTo(400 * (895 + 7));
        assertThat(new double[] {cut.min(), cut.quantile(0.5), cut.max()}).containsExactly(505, 899, 1299);
        assertThat(cut.distinctCount()).isEqualTo(80);
        assertThat(cut.lastValue()).isEqualTo(1295);
    }

    @Test
    void rangesReadWhileAWriterSortsAreWhole() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().exactQuantiles(1_000_000).buildTimeSeries(MINUTES);
        Recorder<String> recorder = series.at(Instant.EPOCH);
        CompletableFuture<Void> writer = CompletableFuture.runAsync(
                () -> IntStream.rangeClosed(1, 500_000).forEach(value -> recorder.offer(KEY, value)));

        do {
            // The events so far are 1..count.
            Summary seen = series.get(KEY, Instant.MIN, Instant.MAX);
            if (seen.count() > 0) {
                assertThat(seen.quantiles(0.5, 1))
                        .containsExactly(Math.ceil(seen.count() / 2.0), (double) seen.count());
            }
        } while (!writer.isDone());
        writer.join();
    }

    @ParameterizedTest
    @ValueSource(ints = {300, 7_000})
    void aValueTakesAtMostFourteenBytes(int perBucket) {
        assertThat(filled(50, perBucket).stats().bytes() / (50.0 * perBucket)).isBetween(10.0, 14.0);
    }

    @Test
    @Tag("optimized")
    void aQueryCopiesLittleOfItsRange() {
        TimeSeriesAggregator<String> series = filled(200, 7_000);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        Runnable query = () -> series.get(KEY, Instant.ofEpochSecond(30), Instant.ofEpochSecond(199 * 60 + 30))
                .quantiles(0.9, 0.95, 0.99, 0.9999);
        query.run();

        long before = threads.getCurrentThreadAllocatedBytes();
        query.run();

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(200 * 7_000 * Double.BYTES / 5);
    }

    private static TimeSeriesAggregator<String> filled(int buckets, int perBucket) {
        // Or a quick fill would take a lane, whose fixed size is no value's.
        TimeSeriesAggregator<String> series =
                Way.DIRECT.on(Aggregator.builder()).exactQuantiles(10_000_000).buildTimeSeries(MINUTES);
        Random random = new Random(2);
        for (long i = 0; i < (long) buckets * perBucket; i++) {
            series.at(Instant.ofEpochMilli(i * 60_000 / perBucket)).offer(KEY, random.nextDouble());
        }
        return series;
    }

    private static Summary summaryOf(double... values) {
        Aggregator<String> aggregator =
                Aggregator.builder().exactQuantiles(100_000).build();
        Arrays.stream(values).forEach(value -> aggregator.offer(KEY, value));
        return aggregator.get(KEY);
    }
}
