package dev.upsum.internal.engine;

import dev.upsum.internal.table.Table;

/**
 * A handle names a live row in one long: its table's number, its own and its shard's. In that order they are dense, and so seldom
 * collide when hashed. It is good until the next {@linkplain RowStore#epoch epoch}.
 */
public final class Handles {
    public static final long NONE = -1;

    private static final int ROW_BITS = 27;
    private static final int SHARD_BITS = 6;

    private Handles() {}

    static long of(Table table, int shard, int row) {
        return ((long) table.number << ROW_BITS | row) << SHARD_BITS | shard;
    }

    public static int table(long handle) {
        return (int) (handle >>> (ROW_BITS + SHARD_BITS));
    }

    public static int shard(long handle) {
        return (int) handle & ((1 << SHARD_BITS) - 1);
    }

    public static int row(long handle) {
        return (int) (handle >>> SHARD_BITS) & ((1 << ROW_BITS) - 1);
    }
}
