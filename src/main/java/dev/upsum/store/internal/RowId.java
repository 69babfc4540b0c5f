package dev.upsum.store.internal;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Names a row.
 *
 * @param bucket null for the overflow, and where keys have no buckets
 * @param text the other fields, as {@link KeyText} writes them
 */
public record RowId(@Nullable Instant bucket, String text) {
    public static final RowId OVERFLOW = new RowId(null, "%overflow");
}
