package dev.upsum.internal.journal;

/** The first byte of a log's record is one of these ordinals. All but the first two are only in the control stream. */
enum RecordType {
    /** Entries, in the era of the record before. */
    CHANGES,
    /** The era, and then entries. Every other type also starts with its era. */
    CHANGES_IN_ERA,
    /** Only ends its era, so that a slice of a checkpoint has its place among the changes. */
    SLICE,
    REMOVE,
    /** A drain whose events are the caller's. */
    DRAIN,
    /** A drain whose events are a batch, until that is delivered. */
    BATCH,
    DELIVERED,
    EXPIRE,
    LEASED,
    /** Keys that leave the tables and the undelivered batches. */
    DISCARD;

    static final RecordType[] ALL = values();

    @SuppressWarnings("EnumOrdinal") // Fixtures hold the order.
    int code() {
        return ordinal();
    }
}
