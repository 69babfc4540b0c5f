package dev.upsum;

import dev.upsum.StoredSamples.Sample;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The target of scripts/fuzz. An input is a byte that picks a decoder, then a payload, which gets a valid checksum. The
 * decoder must refuse it with IllegalArgumentException, or return something that can be read, merged and stored again.
 */
public final class DecoderFuzzer {
    private static final int SUMMARY = StoredSamples.ALL.size();
    // Room for an exception, and for the settings that a header names.
    private static final long FREE_BYTES = 64 << 10;
    private static final long BYTES_PER_BYTE = 200;

    private DecoderFuzzer() {}

    /** Writes the seeds into the directory given. */
    public static void main(String[] arguments) throws IOException {
        List<byte[]> seeds = seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Path.of(arguments[0], "seed-" + i), seeds.get(i));
        }
    }

    static List<byte[]> seeds() {
        List<byte[]> seeds = new ArrayList<>();
        for (int decoder = 0; decoder <= SUMMARY; decoder++) {
            byte[] payload = StoredSamples.payloadOf(StoredSamples.fixture(
                    decoder == SUMMARY
                            ? "summary"
                            : StoredSamples.ALL.get(decoder).name()));
            byte[] seed = new byte[1 + payload.length];
            seed[0] = (byte) decoder;
            System.arraycopy(payload, 0, seed, 1, payload.length);
            seeds.add(seed);
        }
        return seeds;
    }

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length > 0) {
            accepts(input);
        }
    }

    static boolean accepts(byte[] input) {
        int decoder = Math.floorMod(input[0], SUMMARY + 1);
        byte[] bytes = StoredSamples.framed(Arrays.copyOfRange(input, 1, input.length));
        if (decoder != SUMMARY) {
            return accepts(StoredSamples.ALL.get(decoder), bytes);
        }
        Optional<Summary> summary = decode(bytes, () -> Summary.fromBytes(bytes));
        summary.ifPresent(DecoderFuzzer::use);
        return summary.isPresent();
    }

    private static <K, V> boolean accepts(Sample<K, V> sample, byte[] bytes) {
        SnapshotCodec<K, V> codec = sample.codec();
        Optional<Snapshot<K, V>> decoded = decode(bytes, () -> codec.fromBytes(bytes));
        decoded.ifPresent(snapshot -> {
            Snapshot<K, V> again = codec.fromBytes(codec.toBytes(snapshot));
            if (weighsMoreThanALong(snapshot)) {
                check(weighsMoreThanALong(again), "weights past a long fit when stored again");
                return;
            }
            check(snapshot.equals(again), "a snapshot changes when stored again");
            for (V value : snapshot.asMap().values()) {
                if (value instanceof Summary summary) {
                    use(summary);
                } else if (value instanceof Totals totals) {
                    use(totals, snapshot);
                }
            }
        });
        return decoded.isPresent();
    }

    /** Such frequent items are stored, and throw when they are read. */
    private static boolean weighsMoreThanALong(Snapshot<?, ?> snapshot) {
        try {
            List<?> unused =
                    List.of(snapshot.overflow(), List.copyOf(snapshot.asMap().values()));
            return false;
        } catch (ArithmeticException e) {
            check(e.getMessage().startsWith("the weights of"), e.toString());
            return true;
        }
    }

    private static <T> Optional<T> decode(byte[] bytes, Supplier<T> decoder) {
        long allowed = FREE_BYTES + BYTES_PER_BYTE * bytes.length;
        Runnable decoding = () -> unlessRefused(decoder);
        // A second try leaves out the classes that the first one loaded.
        if (Allocations.of(decoding) > allowed) {
            check(Allocations.of(decoding) <= allowed, "decoding allocates out of proportion");
        }
        return unlessRefused(decoder);
    }

    private static <T> Optional<T> unlessRefused(Supplier<T> decoder) {
        try {
            return Optional.of(decoder.get());
        } catch (IllegalArgumentException refused) {
            return Optional.empty();
        }
    }

    private static void use(Summary summary) {
        check(summary.equals(Summary.fromBytes(summary.toBytes())), "a summary changes when stored again");
        if (summary.count() == 0 || summary.count() > 1L << 55) {
            return;
        }
        for (Summary read : List.of(summary, summary.combine(summary))) {
            Statistics kept = read.statistics();
            check(!Double.isNaN(read.sum()) && Double.isFinite(read.mean()), "a sum or a mean is not a number");
            check(!kept.hasVariance() || read.populationVariance() >= 0, "a variance is negative or NaN");
            check(kept.distinct().isEmpty() || read.distinctCount() >= 0, "a distinct count is negative");
            if (kept.hasExactQuantiles() || kept.quantileError().isPresent()) {
                double median = read.quantile(0.5);
                check(read.min() <= median && median <= read.max(), "a median is outside the extremes");
            }
            check(read.toString().startsWith("Summary["), "a summary cannot be printed");
        }
    }

    private static <K, V> void use(Totals totals, Snapshot<K, V> snapshot) {
        check(totals.toMap().get("count").equals(totals.count()), "totals cannot be read");
        check(totals.toString().startsWith("Totals["), "totals cannot be printed");
        try {
            check(snapshot.combine(snapshot).size() == snapshot.size(), "a snapshot does not combine with itself");
        } catch (ArithmeticException | IllegalStateException pastALimit) {
            // A row holds 2^56 events, and a list as many values as it was told.
        }
    }

    private static void check(boolean holds, String fault) {
        if (!holds) {
            throw new AssertionError(fault);
        }
    }
}
