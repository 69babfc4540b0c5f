package dev.upsum;

import static java.util.Objects.requireNonNull;

import java.time.Instant;

/**
 * A key in one interval of a time series. Immutable if the key is.
 *
 * @param key the key that the events were offered under
 * @param start the first instant of the interval
 * @param <K> the type of the key
 */
public record Bucket<K>(K key, Instant start) {
    /**
     * Pairs a key with an interval.
     *
     * @throws NullPointerException if either part is null
     */
    public Bucket {
        requireNonNull(key, "key");
        requireNonNull(start, "start");
    }
}
