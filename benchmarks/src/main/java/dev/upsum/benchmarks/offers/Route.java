package dev.upsum.benchmarks.offers;

import java.time.Duration;

/** A key of two strings. */
record Route(String service, String endpoint) {
    /** How long a series of routes keeps a minute. No run is that long, so nothing expires. */
    static final Duration RETENTION = Duration.ofHours(1);

    /** The key of a peer that keeps a series. */
    record InMinute(long minute, String service, String endpoint) {}

    static long currentMinute() {
        return System.currentTimeMillis() / 60_000;
    }
}
