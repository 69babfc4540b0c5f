package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ObjLongConsumer;
import java.util.function.ToLongFunction;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The races of a shared lane, with no luck in them: another thread acts while an offer is in its key's {@code equals}. */
@Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class InterruptedLookupTest {
    private static final TimeBuckets SECONDS = TimeBuckets.of(Duration.ofSeconds(1));
    private static final Measure<Long, Long> SUM = Measure.sumLong("sum", value -> value);

    enum Kind {
        SUMMARY,
        SERIES,
        MEASURES,
        CUSTOM
    }

    private record Sums(
            AnyAggregator<?, ?> aggregator, ObjLongConsumer<HookedKey> offer, ToLongFunction<HookedKey> sum) {}

    private static Sums build(Kind kind) {
        AggregatorBuilder builder = Way.SHARED.on(Aggregator.builder());
        return switch (kind) {
            case SUMMARY -> {
                Aggregator<HookedKey> plain = builder.build();
                yield new Sums(plain, plain::offer, key -> plain.get(key).sumAsLong());
            }
            case SERIES -> {
                TimeSeriesAggregator<HookedKey> series = builder.buildTimeSeries(SECONDS);
                yield new Sums(
                        series,
                        series.at(Instant.EPOCH)::offer,
                        key -> series.get(key).sumAsLong());
            }
            case MEASURES -> {
                CustomTimeSeries<HookedKey, Long, Totals> series =
                        builder.buildTimeSeries(SECONDS, Aggregates.allOf(SUM));
                yield new Sums(
                        series,
                        (key, value) -> series.offer(key, value, Instant.EPOCH),
                        key -> series.get(key).get(SUM));
            }
            case CUSTOM -> {
                CustomAggregator<HookedKey, Long, Long> custom =
                        builder.buildCustom(new SumAggregate<>(Long::longValue));
                yield new Sums(custom, custom::offer, custom::get);
            }
        };
    }

    private static void offerOnes(Sums sums, int id, int count) {
        for (int i = 0; i < count; i++) {
            sums.offer.accept(new HookedKey(id), 1);
        }
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void anOfferWhoseRowIsDrainedAndGivenAwayStaysWithItsKey(Kind kind) {
        Set<Seen> seen = new HashSet<>();
        // With more offers before it, it goes by the log, and then by a sub-row.
        for (int before = 1; before < 40; before++) {
            Sums sums = build(kind);
            offerOnes(sums, 0, before);
            seen.addAll(Inside.watch(sums.aggregator).look());
            AtomicBoolean interrupted = new AtomicBoolean();
            Runnable drainAndRefill = () -> {
                // The second drain forgets the key.
                sums.aggregator.drain();
                sums.aggregator.drain();
                offerOnes(sums, 1, 30);
            };

            sums.offer.accept(
                    new HookedKey(0, () -> {
                        if (!interrupted.getAndSet(true)) {
                            CompletableFuture.runAsync(drainAndRefill).join();
                        }
                    }),
                    1_000);

            assertThat(sums.sum.applyAsLong(new HookedKey(0))).isEqualTo(1_000);
            assertThat(sums.sum.applyAsLong(new HookedKey(1))).isEqualTo(30);
            Inside.validate(sums.aggregator);
        }

        assertThat(seen).contains(Seen.SHARED_LANE, kind == Kind.CUSTOM ? Seen.SUB_ROWS : Seen.BYPASS);
    }

    @ParameterizedTest
    @EnumSource(Kind.class)
    void aReadHasWhatIsStillInASubRow(Kind kind) {
        Sums sums = build(kind);
        for (int round = 1; round <= 5; round++) {
            offerOnes(sums, 0, 100);
            offerOnes(sums, 1, 50);
            assertThat(Inside.watch(sums.aggregator).look()).contains(Seen.SUB_ROWS);

            assertThat(sums.sum.applyAsLong(new HookedKey(0))).isEqualTo(100L * round);
            assertThat(sums.sum.applyAsLong(new HookedKey(1))).isEqualTo(50L * round);
        }
    }
}
