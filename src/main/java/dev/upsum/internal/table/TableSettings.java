package dev.upsum.internal.table;

import java.util.Arrays;
import java.util.Objects;

/**
 * What all tables of one aggregator have in common.
 *
 * @param objectKeys whether a key is an object and its hash code, rather than the word alone
 * @param retains whether rows outlive drains, which then take a second state that each row keeps of what is new
 * @param shards the locks: a power of two of them for keys, and then one for overflows
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and read for every event.
public record TableSettings(RowFormat format, boolean objectKeys, boolean retains, long seed, Shard[] shards) {
    public static TableSettings of(RowFormat format, boolean objectKeys, boolean retains, long seed, int keyShards) {
        Shard[] shards = new Shard[keyShards + 1];
        Arrays.setAll(shards, i -> new Shard());
        return new TableSettings(format, objectKeys, retains, seed, shards);
    }

    public static long wordOf(Object key) {
        return Objects.requireNonNull(key, "a key must not be null").hashCode() & 0xFFFFFFFFL;
    }

    public long hash(long word) {
        return KeyIndex.hash(word, seed);
    }

    /** The shard of a key in a table that is spread over all of them. */
    public int shardOf(long hash) {
        return topBits(hash) & (shards.length - 2);
    }

    static int topBits(long hash) {
        return (int) (hash >>> 59);
    }

    public int overflowShard() {
        return shards.length - 1;
    }
}
