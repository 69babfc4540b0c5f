package dev.upsum.benchmarks;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** What a key costs to encode, decode and merge in a snapshot of a million long keys, beside what one offer costs. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(StoredFormBenchmark.KEYS)
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 2, time = 600, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
public class StoredFormBenchmark {
    static final int KEYS = 1_000_000;

    private static final int EVENTS_PER_KEY = 4;
    private static final SnapshotCodec<Long, Summary> CODEC = SnapshotCodec.of(KeyCodec.longs());

    private long[] offeredKeys;
    private long[] offeredValues;
    private LongAggregator aggregator;
    private Snapshot<Long, Summary> decoded;
    private byte[] bytes;
    private long events;

    static long[] randomKeys() {
        return new SplittableRandom(1).longs(KEYS).toArray();
    }

    static long[] consecutiveKeys() {
        return LongStream.range(0, KEYS).toArray();
    }

    static double bytesPerKey(long[] keys) {
        return (double) CODEC.toBytes(filled(keys).snapshot()).length / KEYS;
    }

    private static LongAggregator filled(long[] keys) {
        LongAggregator filled = Aggregator.builder().buildForLongKeys();
        SplittableRandom random = new SplittableRandom(2);
        for (long key : keys) {
            for (int event = 0; event < EVENTS_PER_KEY; event++) {
                filled.offer(key, value(random));
            }
        }
        return filled;
    }

    private static long value(SplittableRandom random) {
        return random.nextLong(1, 100_000_001);
    }

    @Setup
    public void fill() {
        long[] keys = randomKeys();
        SplittableRandom random = new SplittableRandom(3);
        offeredKeys = random.ints(KEYS, 0, KEYS).mapToLong(i -> keys[i]).toArray();
        offeredValues = LongStream.generate(() -> value(random)).limit(KEYS).toArray();
        aggregator = filled(keys);
        events = (long) KEYS * EVENTS_PER_KEY;
        // From a twin, as in real use: a table's own order would make merging back into it a sequential scan.
        bytes = CODEC.toBytes(filled(keys).snapshot());
        decoded = CODEC.fromBytes(bytes);
    }

    @TearDown
    public void checkThatNoEventWasLost() {
        long held = aggregator.snapshot().total().count();
        if (held != events || decoded.size() != KEYS) {
            throw new IllegalStateException(held + " of " + events + " events, in " + decoded.size() + " keys");
        }
    }

    @Benchmark
    public void offer() {
        for (int i = 0; i < KEYS; i++) {
            aggregator.offer(offeredKeys[i], offeredValues[i]);
        }
        events += KEYS;
    }

    @Benchmark
    public byte[] encode() {
        return CODEC.toBytes(decoded);
    }

    @Benchmark
    public Snapshot<Long, Summary> decode() {
        return CODEC.fromBytes(bytes);
    }

    @Benchmark
    public void mergeIntoKnownKeys() {
        aggregator.merge(decoded);
        events += (long) KEYS * EVENTS_PER_KEY;
    }

    @Benchmark
    public LongAggregator mergeIntoEmpty() {
        LongAggregator empty = Aggregator.builder().buildForLongKeys();
        empty.merge(decoded);
        return empty;
    }
}
