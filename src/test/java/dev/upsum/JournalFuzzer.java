package dev.upsum;

import dev.upsum.JournalSamples.Sample;
import dev.upsum.internal.journal.JournalParts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * A target of scripts/fuzz. An input is a byte that picks an aggregator, and then {@link JournalParts}. {@code open} must refuse
 * them and leave the aggregator empty, or give a state that survives the next restart.
 */
public final class JournalFuzzer {
    private JournalFuzzer() {}

    /** Writes the seeds into the directory given. */
    public static void main(String[] arguments) throws IOException {
        List<byte[]> seeds = seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Path.of(arguments[0], "seed-" + i), seeds.get(i));
        }
    }

    static List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (Sample<?, ?, ?> sample : JournalSamples.ALL) {
            byte[] parts = JournalParts.of(sample.fixture());
            seeds.add(ByteBuffer.allocate(1 + parts.length)
                    .put((byte) seeds.size())
                    .put(parts)
                    .array());
        }
        return seeds;
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length > 0) {
            accepts(input);
        }
    }

    static boolean accepts(byte[] input) throws IOException {
        SimulatedDisk disk = new SimulatedDisk();
        JournalParts.write(ByteBuffer.wrap(input, 1, input.length - 1), input[0] < 0, disk);
        return accepts(JournalSamples.ALL.get(Math.floorMod(input[0], JournalSamples.ALL.size())), disk);
    }

    private static <A extends AnyAggregator<K, V>, K, V> boolean accepts(Sample<A, K, V> sample, SimulatedDisk disk)
            throws IOException {
        A first = sample.build(new SettableClock());
        try {
            Journaled.open(first, sample.codec(), disk, Journaled.TINY);
        } catch (IOException | IllegalArgumentException refused) {
            check(first.size() == 0, "a refused journal leaves keys behind");
            return false;
        } finally {
            check(disk.openInputs.get() == 0, "a file is left open");
        }
        Snapshot<K, V> state = first.snapshot();
        A second = sample.build(new SettableClock());
        Journaled.open(second, sample.codec(), disk.afterKill(), Journaled.TINY);
        check(second.snapshot().equals(state), "a journal changes when it is opened again");
        check(
                DrainLease.acquire(second)
                        .drain()
                        .equals(DrainLease.acquire(first).drain()),
                "a batch changes when it is stored again");
        return true;
    }

    private static void check(boolean holds, String fault) {
        if (!holds) {
            throw new AssertionError(fault);
        }
    }
}
