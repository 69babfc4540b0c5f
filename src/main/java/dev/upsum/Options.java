package dev.upsum;

import dev.upsum.internal.table.Shape;
import dev.upsum.internal.table.Tuning;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** An aggregator's settings, other than its statistics. Limits that are not set are {@link Shape#UNLIMITED}. */
record Options(
        long maxKeys,
        WhenFull whenFull,
        long maxValues,
        boolean skipsNonFinite,
        boolean retainsDrained,
        InstantSource clock,
        @Nullable TimeBuckets buckets,
        Tuning tuning) {

    boolean rejects() {
        return maxKeys != Shape.UNLIMITED && whenFull == WhenFull.REJECT;
    }

    /** For messages. */
    String waysToMakeRoom() {
        return retainsDrained ? "remove keys" : "drain it, remove keys";
    }

    @Nullable
    String bucketsLabel() {
        return buckets == null ? null : buckets.label();
    }
}
