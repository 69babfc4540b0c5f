package dev.upsum.flush;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What stores and the flusher have noted on one batch, and on those derived from it. Thread-safe. */
final class Receipts {
    /** Each store that holds the batch, and whether it got it as it was drained. */
    final Map<Sink<?, ?>, Boolean> stored = new ConcurrentHashMap<>();

    final Map<Sink<?, ?>, Long> setAside = new ConcurrentHashMap<>();

    volatile boolean isLastChance;

    long rowsSetAside() {
        return setAside.values().stream().mapToLong(Long::longValue).sum();
    }
}
