package dev.upsum.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.LongAggregator;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Outside the library's package, where a hidden supertype would not compile. */
class AnyAggregatorTest {
    private static final TimeBuckets HOURS = TimeBuckets.of(Duration.ofHours(1)).retain(Duration.ofDays(1));

    private final Aggregator<String> objects = Aggregator.builder().variance().build();
    private final LongAggregator longs = Aggregator.builder().buildForLongKeys();
    private final TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(HOURS);
    private final CustomAggregator<String, CharSequence, String> custom =
            Aggregator.builder().buildCustom(Aggregates.joining(",", 10));

    @Test
    void aListOfDifferentKindsHasTheirCommonMethods() {
        objects.increment("a");
        longs.increment(1);
        series.increment("a");
        custom.offer("a", "x");

        for (var aggregator : List.of(objects, longs, series, custom)) {
            assertThat(List.of(aggregator.size(), aggregator.stats().keys())).containsOnly(1L);
            assertThat(aggregator.emptySnapshot().size()).isZero();
        }
    }

    @Test
    void eachTellsItsSettings() {
        assertThat(objects.statistics().orElseThrow().hasVariance()).isTrue();
        assertThat(custom.statistics()).isEmpty();
        assertThat(series.buckets()).contains(HOURS);
        assertThat(longs.buckets()).isEmpty();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregator.builder().<String>build().merge(objects.emptySnapshot()));
    }
}
