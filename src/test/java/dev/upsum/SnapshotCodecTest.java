package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class SnapshotCodecTest {
    private static final SnapshotCodec<String, Summary> STRINGS = SnapshotCodec.of(KeyCodec.strings());
    private static final SnapshotCodec<Long, Summary> LONGS = SnapshotCodec.of(KeyCodec.longs());
    private static final double[] EDGES = {
        0, -0.0, 0.1, -1, Double.MIN_VALUE, Double.MIN_NORMAL, 0x1p53, 0x1p63, 0x1p999, 0x1p1000, Double.MAX_VALUE
    };

    private final Random random = new Random(7);

    private record Route(String origin, String destination) {}

    private record Reversed(String destination, String origin) {}

    private Aggregator<String> randomAggregator(int options) {
        AggregatorBuilder builder = Aggregator.builder().maxKeys(4, WhenFull.FOLD);
        builder = (options & 1) != 0 ? builder.variance() : builder;
        builder = (options & 2) != 0 ? builder.last() : builder;
        builder = (options & 4) != 0 ? builder.distinct(Distinct.values().withLog2m(6)) : builder;
        builder = (options & 8) != 0 ? builder.quantiles() : builder;
        builder = (options & 16) != 0 ? builder.exactQuantiles(1_000) : builder;
        Aggregator<String> aggregator = builder.build();
        int kinds = random.nextInt(1, 5);
        for (int events = random.nextInt(1 << random.nextInt(8)); events > 0; events--) {
            String key = "k" + random.nextInt(6);
            switch (random.nextInt(kinds)) {
                case 0 -> aggregator.offer(key, random.nextLong() >> random.nextInt(64));
                case 1 -> aggregator.offer(key, Long.MIN_VALUE + random.nextInt(-2, 2));
                case 2 -> aggregator.offer(key, EDGES[random.nextInt(EDGES.length)] * (random.nextBoolean() ? 1 : -1));
                default -> aggregator.offer(key, Math.scalb(random.nextDouble(-1, 1), random.nextInt(-1074, 1023)));
            }
        }
        return aggregator;
    }

    @Test
    void storedStatesMergeExactlyAsLiveOnesDo() {
        for (int round = 0; round < 1_200; round++) {
            Snapshot<String, Summary> left = randomAggregator(round % 24).snapshot();
            Snapshot<String, Summary> right = randomAggregator(round % 24).snapshot();
            Snapshot<String, Summary> storedLeft = STRINGS.fromBytes(STRINGS.toBytes(left));
            Snapshot<String, Summary> storedRight = STRINGS.fromBytes(STRINGS.toBytes(right));
            Summary total = right.combine(left).total();

            assertThat(storedLeft).isEqualTo(left);
            assertThat(storedRight.combine(storedLeft)).isEqualTo(right.combine(left));
            assertThat(Summary.fromBytes(total.toBytes())).isEqualTo(total);
        }
    }

    @Test
    void aWholeSumStaysExactPastTheRangeOfLongAndBack() {
        Aggregator<String> first = Aggregator.builder().build();
        Aggregator<String> second = Aggregator.builder().build();
        for (int i = 0; i < 3; i++) {
            first.offer("a", Long.MAX_VALUE);
            second.offer("a", -Long.MAX_VALUE + 1);
        }
        second.merge(STRINGS.fromBytes(STRINGS.toBytes(first.snapshot())));

        assertThat(second.get("a").sumAsLong()).isEqualTo(3);
    }

    @Test
    void evenRandomLongKeysAndValuesTakeAtMostFortyBytesAKey() {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        for (int i = 0; i < 20_000; i++) {
            long key = random.nextLong();
            random.longs(5).forEach(value -> aggregator.offer(key, value));
        }
        assertThat(LONGS.toBytes(aggregator.snapshot())).hasSizeLessThan(40 * 20_000);
    }

    @Test
    void aLargeSnapshotStreamsInSmallPiecesAndEndsWhereItShould() throws IOException {
        LongAggregator aggregator = Aggregator.builder().buildForLongKeys();
        random.longs(50_000).forEach(aggregator::increment);
        Snapshot<Long, Summary> large = aggregator.drain();
        IntSummaryStatistics pieces = new IntSummaryStatistics();
        ByteArrayOutputStream out = new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] bytes, int from, int length) {
                pieces.accept(length);
                super.write(bytes, from, length);
            }
        };
        LONGS.write(large, out);
        LONGS.write(aggregator.drain(), out);
        out.write(42);

        ByteArrayInputStream in = new ByteArrayInputStream(out.toByteArray());
        assertThat(pieces.getMax()).isLessThan(70_000);
        assertThat(LONGS.read(in)).isEqualTo(large);
        assertThat(LONGS.read(in).size()).isZero();
        assertThat(in.read()).isEqualTo(42);
        assertThatIOException().isThrownBy(() -> LONGS.read(in)).withMessageContaining("end early");
    }

    @Test
    void oneStateMayBeLargerThanAFrame() {
        Aggregator<String> exact = Aggregator.builder().exactQuantiles(100_000).build();
        for (long value = 1; value <= 30_000; value++) {
            exact.offer(value % 2 == 0 ? "even" : "odd", value);
        }
        assertThat(STRINGS.fromBytes(STRINGS.toBytes(exact.snapshot())).total().quantile(0.5))
                .isEqualTo(15_000);
    }

    @Test
    void otherKeysAreRefusedWithBothShapes() {
        Aggregator<Route> routes = Aggregator.builder().build();
        byte[] bytes = SnapshotCodec.of(KeyCodec.ofRecord(Route.class)).toBytes(routes.snapshot());

        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        SnapshotCodec.of(KeyCodec.ofRecord(Reversed.class)).fromBytes(bytes))
                .withMessageContainingAll(
                        "{origin:string?,destination:string?}", "{destination:string?,origin:string?}");
    }

    @Test
    void theWrongReaderNamesTheRightOne() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> STRINGS.fromBytes(StoredSamples.fixture("summary")))
                .withMessageContaining("Summary.fromBytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> STRINGS.fromBytes(StoredSamples.fixture("joining")))
                .withMessageContaining("SnapshotCodec.of(keys, aggregate)");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Summary.fromBytes(StoredSamples.fixture("sums")))
                .withMessageContaining("SnapshotCodec.of(keys)");
    }

    @Test
    void anotherAggregateIsRefusedBothWays() {
        SnapshotCodec<String, String> dashes = SnapshotCodec.of(KeyCodec.strings(), Aggregates.joining("-", 100));
        CustomAggregator<String, CharSequence, String> commas =
                Aggregator.builder().buildCustom(Aggregates.joining(", ", 100));
        ByteArrayOutputStream out = new ByteArrayOutputStream();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> dashes.fromBytes(StoredSamples.fixture("joining")))
                .withMessageContainingAll("upsum.joining:, ", "upsum.joining:-");
        assertThatIllegalArgumentException().isThrownBy(() -> dashes.write(commas.snapshot(), out));
        assertThat(out.size()).isZero();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SnapshotCodec.of(KeyCodec.strings(), Aggregates.list(5)))
                .withMessageContaining("has no codec");
    }

    @Test
    void storedBucketsMergeOnlyIntoBucketsOfTheirOwnWidth() {
        SnapshotCodec<Bucket<String>, Summary> codec = SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));
        Supplier<TimeSeriesAggregator<String>> hourly =
                () -> Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofHours(1)));
        TimeSeriesAggregator<String> source = hourly.get();
        source.at(Instant.ofEpochMilli(-1)).offer("a", 3L);
        Snapshot<Bucket<String>, Summary> stored = codec.fromBytes(codec.toBytes(source.snapshot()));

        TimeSeriesAggregator<String> target = hourly.get();
        target.merge(stored);
        assertThat(target.get("a", Instant.MIN, Instant.EPOCH).sum()).isEqualTo(3);
        TimeSeriesAggregator<String> byMinute =
                Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        List<Snapshot<Bucket<String>, Summary>> candidates =
                new ArrayList<>(stored.partition(2, KeyCodec.bucketed(KeyCodec.strings())));
        candidates.add(stored);
        for (Snapshot<Bucket<String>, Summary> snapshot : candidates) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> byMinute.merge(snapshot))
                    .withMessageContainingAll("PT1H", "PT1M");
        }
    }
}
