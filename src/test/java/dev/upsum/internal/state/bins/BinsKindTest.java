package dev.upsum.internal.state.bins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Allocations;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openjdk.jol.info.GraphLayout;

class BinsKindTest {
    private static final BinsKind KIND = new BinsKind(0.01);

    @Test
    void mergedAndReloadedPartsAnswerAsASortedArrayDoes() {
        Random random = new Random(4);
        for (int trial = 0; trial < 600; trial++) {
            BinsKind kind = new BinsKind(new double[] {0.5, 0.01, 0.01, 0.001, 1e-6}[random.nextInt(5)]);
            DoubleStream.Builder all = DoubleStream.builder();
            Object merged = null;
            for (int parts = random.nextInt(1, 6); parts > 0; parts--) {
                double[] values = someValues(random);
                Object part = sketchOf(kind, values);
                byte[] before = bytesOf(kind, part);
                Object from = random.nextBoolean() ? part : kind.read(new ByteInput(before), values.length);
                merged = merged == null ? kind.copy(from) : kind.merge(merged, from);
                merged = kind.add(merged, values[0]);
                assertThat(bytesOf(kind, from)).isEqualTo(before);
                Arrays.stream(values).forEach(all);
                all.add(values[0]);
            }
            double[] sorted = all.build().sorted().toArray();
            long[] ranks = random.longs(20, 1, sorted.length + 1).toArray();
            ranks[0] = sorted.length;
            ranks[1] = 1;
            double[] answers = kind.valuesAt(merged, ranks);
            for (int i = 0; i < ranks.length; i++) {
                double exact = sorted[(int) ranks[i] - 1];
                assertThat(answers[i]).isCloseTo(exact, within(Math.abs(exact) * kind.relativeError()));
            }
            assertThat(binsOf(kind, merged)).containsExactlyElementsOf(naiveBins(kind, sorted));
            assertThat(kind.same(merged, sketchOf(kind, sorted))).isTrue();
            assertThat(kind.same(merged, kind.add(kind.copy(merged), 1))).isFalse();
        }
    }

    private static double[] someValues(Random random) {
        int shape = random.nextInt(7);
        double scale = Math.pow(10, random.nextInt(-2, 4));
        double[] values = new double[1 + random.nextInt(1 << random.nextInt(13))];
        Arrays.setAll(values, i -> switch (random.nextInt(50) == 0 ? random.nextInt(7) : shape) {
            case 0 -> scale * Math.exp(random.nextGaussian());
            case 1 -> scale * random.nextGaussian();
            case 2 -> random.nextInt(-2, 3);
            case 3 -> Math.scalb(random.nextDouble(-1, 1), random.nextInt(-1074, 1024));
            case 4 -> scale * (i + 1);
            case 5 -> -scale / (i + 1);
            default -> Double.MIN_VALUE * random.nextInt(-9, 10);
        });
        return values;
    }

    private static List<Map.Entry<Integer, Long>> naiveBins(BinsKind kind, double[] values) {
        BinMapping mapping = new BinMapping(kind.relativeError());
        Map<Integer, Long> counts = new TreeMap<>();
        Arrays.stream(values).forEach(value -> counts.merge(mapping.binOf(value), 1L, Long::sum));
        return List.copyOf(counts.entrySet());
    }

    @Test
    void countsGoPastTheRangeOfAnInt() {
        int bin = new BinMapping(0.01).binOf(100);
        Object sketch = KIND.addBin(KIND.addBin(KIND.addBin(null, bin, 1L << 40), bin + 1, 3), -bin, 1L << 50);
        sketch = KIND.add(KIND.merge(sketch, KIND.copy(sketch)), 100);
        Object reloaded = KIND.read(new ByteInput(bytesOf(KIND, sketch)), (1L << 51) + (1L << 41) + 7);
        assertThat(binsOf(KIND, reloaded))
                .containsExactly(Map.entry(-bin, 1L << 51), Map.entry(bin, (1L << 41) + 1), Map.entry(bin + 1, 6L));
        assertThat(KIND.valuesAt(reloaded, new long[] {(1L << 51) + 1, 1L << 51}))
                .containsExactly(KIND.valueOf(bin), KIND.valueOf(-bin));
    }

    @Test
    void aSketchIsRebuiltFromItsBins() {
        Random random = new Random(5);
        for (int trial = 0; trial < 100; trial++) {
            Object sketch = sketchOf(KIND, someValues(random));
            Object rebuilt = null;
            for (Map.Entry<Integer, Long> bin : binsOf(KIND, sketch)) {
                rebuilt = KIND.addBin(rebuilt, bin.getKey(), bin.getValue());
            }
            assertThat(bytesOf(KIND, rebuilt)).isEqualTo(bytesOf(KIND, sketch));
        }
    }

    @Test
    void impossibleBinsAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> KIND.addBin(null, Integer.MIN_VALUE, 1));
        assertThatIllegalArgumentException().isThrownBy(() -> KIND.addBin(null, 1, 0));
    }

    @Test
    void memoryFollowsTheFilledBinsAndNotTheRange() {
        double[] extremes = {0, -3, 1e-77, 0.15, 1e300, Double.MAX_VALUE};
        double[] repeated = new double[600_000];
        Arrays.setAll(repeated, i -> extremes[i % extremes.length]);
        assertThat(sizeOf(sketchOf(KIND, 20))).isLessThanOrEqualTo(32);
        assertThat(sizeOf(sketchOf(KIND, extremes))).isLessThanOrEqualTo(48);
        assertThat(sizeOf(sketchOf(KIND, repeated))).isLessThan(1_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 100, 7_000})
    void aMinuteOfLatenciesTakesUnderAKilobyte(int events) {
        Object sketch = sketchOf(KIND, latencies(events));
        assertThat(sizeOf(sketch)).isLessThan(1_000);
        assertThat(KIND.heapBytes(sketch)).isCloseTo(sizeOf(sketch), withinPercentage(25));
    }

    @Test
    @Tag("optimized")
    void filledBinsAllocateNothing() {
        double[] values = latencies(5_000);
        System.arraycopy(new double[] {0, -3, 1e300, Double.MIN_VALUE}, 0, values, 0, 4);
        Object sketch = sketchOf(KIND, values);
        assertThat(Allocations.onceWarm(50, () -> {
                    for (double value : values) {
                        KIND.add(sketch, value);
                    }
                }))
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {5, 100})
    @Tag("optimized")
    void aSmallSketchTakesInALargeOneAsCheaplyAsTheOtherWayRound(int smallEvents) {
        BinsKind fine = new BinsKind(1e-6);
        Object small = sketchOf(fine, latencies(smallEvents));
        Object large = sketchOf(fine, scattered(100_000));
        Object[] merged = new Object[2];

        long largeFirst = Allocations.of(() -> merged[0] = fine.merge(fine.copy(large), small));
        long smallFirst = Allocations.of(() -> merged[1] = fine.merge(fine.copy(small), large));

        assertThat(smallFirst).isLessThan(largeFirst * 3 / 2);
        assertThat(fine.same(merged[0], merged[1])).isTrue();
    }

    @Test
    void reportedBytesFollowEveryKindOfGrowth() {
        Object sketch = sketchOf(KIND, latencies(100));
        for (double[] values : List.of(latencies(100_000), scattered(30), scattered(3_000), scattered(50_000))) {
            for (double value : values) {
                sketch = KIND.add(sketch, value);
            }
            assertThat(KIND.heapBytes(sketch)).isCloseTo(sizeOf(sketch), withinPercentage(5));
            assertThat(KIND.heapBytes(KIND.copy(sketch))).isEqualTo(KIND.heapBytes(sketch));
        }
    }

    @Test
    void theStoredFormIsTheDistanceAndCountOfEachBin() {
        Object sketch = KIND.addBin(KIND.addBin(KIND.addBin(null, 130, 300), -2, 1), 0, 5);
        assertThat(HexFormat.of().formatHex(bytesOf(KIND, sketch))).isEqualTo("03" + "0301" + "0205" + "8201ac02");
    }

    @ParameterizedTest
    @CsvSource({
        "00, 0", // no bins
        "010205, 4", // too many events
        "010205, 6", // too few
        "0202000105, 5", // an empty bin
        "0202010001, 2", // a bin twice
        "01feffffff0f01, 1", // a bin that no value has
        "020201ffffffffffffffffff0101, 2", // a step backwards
        "0302ffffffffffffffff7f01ffffffffffffffff7f0103, 1", // counts that wrap around
        "ffffffff070201, 1", // more bins than bytes
        "0102, 1"
    })
    void damagedBytesAreRefused(String hex, long count) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KIND.read(new ByteInput(HexFormat.of().parseHex(hex)), count))
                .withMessageContaining("damaged");
    }

    @ParameterizedTest
    @ValueSource(doubles = {0, -0.01, 1e-7, 0.51, 1, Double.NaN})
    void anErrorOutOfRangeIsRefused(double error) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new BinsKind(error))
                .withMessageContaining("between 0.000001 and 0.5, but was " + error);
    }

    private static double[] latencies(int events) {
        Random random = new Random(6);
        return DoubleStream.generate(() -> 20 * Math.exp(random.nextGaussian()))
                .limit(events)
                .toArray();
    }

    private static double[] scattered(int events) {
        Random random = new Random(7);
        return DoubleStream.generate(() -> Math.scalb(random.nextDouble(-1, 1), random.nextInt(-1000, 1000)))
                .limit(events)
                .toArray();
    }

    private static Object sketchOf(BinsKind kind, double... values) {
        Object sketch = null;
        for (double value : values) {
            sketch = kind.add(sketch, value);
        }
        return sketch;
    }

    private static List<Map.Entry<Integer, Long>> binsOf(BinsKind kind, Object sketch) {
        Map<Integer, Long> bins = new LinkedHashMap<>();
        kind.forEachBin(sketch, bins::put);
        return List.copyOf(bins.entrySet());
    }

    private static byte[] bytesOf(BinsKind kind, Object sketch) {
        ByteOutput out = new ByteOutput();
        kind.write(sketch, out);
        return out.toByteArray();
    }

    /** Leaves out what all sketches share. */
    private static long sizeOf(Object root) {
        return GraphLayout.parseInstance(root, Outliers.NONE).totalSize()
                - GraphLayout.parseInstance(Outliers.NONE).totalSize();
    }
}
