package dev.upsum.internal.journal;

/** The first byte of a checkpoint's block is one of these ordinals. */
enum BlockType {
    /** A {@link Head}. */
    HEAD,
    /** An era, and entries with all that their rows held when that began. */
    ROWS,
    /** As {@link #ROWS}, with the undrained part of rows that outlive drains. */
    UNDRAINED,
    /** An id, the time of the drain, and entries. */
    BATCH,
    /** The head again, the era of the last slice, and where each stream was then. */
    TAIL;

    static final BlockType[] ALL = values();

    @SuppressWarnings("EnumOrdinal") // Fixtures hold the order.
    int code() {
        return ordinal();
    }
}
