package dev.upsum.internal.engine;

/** Why a lease is calling its source. */
public enum LeaseCall {
    /** A drain or a discard. */
    CHANGE,
    /** The same through a proxy, which forwards the lease unasked, and so has promised no thread. */
    CHANGE_ON_ANY_THREAD,
    READ_UNDRAINED
}
