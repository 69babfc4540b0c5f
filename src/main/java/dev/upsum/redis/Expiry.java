package dev.upsum.redis;

import dev.upsum.TimeBuckets;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;

/**
 * When buckets expire. Both texts are empty for never. Thread-safe.
 *
 * @param setting the retention, as the store records it
 * @param millis for a bucket's start, its time since the epoch
 */
record Expiry(String setting, Function<Instant, String> millis) {
    static final Expiry NEVER = new Expiry("", bucket -> "");

    static Expiry after(Duration retention, TimeBuckets buckets) {
        return new Expiry(
                retention.toString(),
                bucket -> Long.toString(
                        Math.max(1, buckets.endOf(bucket).plus(retention).toEpochMilli())));
    }

    boolean isSet() {
        return !setting.isEmpty();
    }

    String of(Instant bucket) {
        return millis.apply(bucket);
    }
}
