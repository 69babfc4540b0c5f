package dev.upsum.internal.engine;

import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * An aggregator's settings, other than its statistics. Limits that are not set are {@link #UNLIMITED}.
 *
 * @param rejects whether a key past {@code maxKeys} is refused, rather than folded into the overflow
 * @param buckets null unless it is a time series
 */
public record Options(
        long maxKeys,
        boolean rejects,
        long maxValues,
        boolean skipsNonFinite,
        boolean retainsDrained,
        InstantSource clock,
        @Nullable Boundaries buckets,
        long retainMillis,
        Tuning tuning) {
    public static final long UNLIMITED = Long.MAX_VALUE;

    public Options withMaxValues(long limit) {
        return new Options(
                maxKeys, rejects, limit, skipsNonFinite, retainsDrained, clock, buckets, retainMillis, tuning);
    }

    /** For messages. */
    String waysToMakeRoom() {
        return retainsDrained ? "remove keys" : "drain it, remove keys";
    }
}
