package dev.upsum.internal.engine;

/**
 * Where events wait on their way to the table, as the engine sees it. An event there has been accepted, and names its row by a
 * <i>name</i>: its key if that is a long, and otherwise a {@link Handles handle}. If one of these methods fails, the events are
 * still there.
 */
public interface Buffer {
    /** An aggregator that has never been busy has this one. */
    Buffer NONE = new Buffer() {};

    /** What a hold does with hot keys' sub-rows. */
    enum SubRowPolicy {
        KEEP,
        /** Flushes and forgets them, as is needed before any row stops being live or changes its handle. */
        DROP
    }

    /**
     * Puts every event whose offer has returned in the table, or in a sub-row of a live row. Returns whether there may be
     * sub-rows to flush.
     *
     * @param forStates whether states are about to be read, and not only counted
     */
    default boolean settle(boolean forStates) {
        return false;
    }

    /** Moves the events of one row's sub-rows into it. */
    default void flush(long name) {}

    default void flushAll() {}

    /**
     * Settles, and runs an action during which nothing goes to the table from here, and no event that depends on the
     * table's state comes in. The caller holds the gate, and no shard.
     */
    default void hold(SubRowPolicy policy, Runnable action) {
        action.run();
    }

    /** Sends the owners of lanes back to the way that other threads take. The caller holds the gate. */
    default void disown() {}

    /** Gives back the memory of what has gone quiet. The caller holds the gate, and no shard. */
    default void cool() {}

    default long hotKeys() {
        return 0;
    }

    default long heapBytes() {
        return 0;
    }
}
