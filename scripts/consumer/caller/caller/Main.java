package caller;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import it.unimi.dsi.fastutil.bytes.ByteOpenHashSet;
import java.util.Arrays;
import net.agkn.hll.HLL;

/** Calls the libraries that Upsum brings. It can read java-hll and fastutil only through Upsum. */
public final class Main {
    private Main() {}

    public static void main(String[] args) {
        sketchesAreThoseOfJavaHll();
        partitionsAreThoseOfHash4j();
    }

    private static void sketchesAreThoseOfJavaHll() {
        Aggregator<String> visits =
                Aggregator.builder().distinct(Distinct.longIds()).build();
        HLL expected = new HLL(11, 5);
        for (long id = -5_000; id < 5_000; id++) {
            visits.offerWithId("a", 1, id);
            expected.addRaw(Hashing.murmur3_128().hashLongToLong(id));
        }

        byte[] sketch = visits.get("a").hllBytes();
        if (!Arrays.equals(sketch, expected.toBytes()) || new ByteOpenHashSet(sketch).isEmpty()) {
            throw new AssertionError("should be " + expected.cardinality() + " ids, as java-hll has them, but was "
                    + HLL.fromBytes(sketch).cardinality());
        }
    }

    /** Keys of every length, since the hash works in blocks of 16 bytes. */
    private static void partitionsAreThoseOfHash4j() {
        int parts = 101;
        KeyCodec<String> keys = KeyCodec.strings();
        Aggregator<String> counts = Aggregator.builder().build();
        for (int length = 0; length < 50; length++) {
            counts.increment("\u00e9".repeat(length));
            counts.increment("\u00e9".repeat(length) + "a");
        }

        var partitions = counts.snapshot().partition(parts, keys);
        for (String key : counts.snapshot().asMap().keySet()) {
            long hash = Hashing.murmur3_128().hashBytesToLong(keys.toBytes(key));
            int part = (int) Long.remainderUnsigned(hash, parts);
            if (!partitions.get(part).asMap().containsKey(key)) {
                throw new AssertionError("the key '" + key + "' should be in part " + part);
            }
        }
    }
}
