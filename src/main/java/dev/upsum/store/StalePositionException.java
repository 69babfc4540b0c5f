package dev.upsum.store;

import org.jspecify.annotations.Nullable;

/**
 * A commit wrote nothing, because a position was not where its caller expected. Another consumer has moved it, or an earlier try of
 * this commit went through after all. Drop the snapshot, and resume from {@link PositionedStore#positions()}.
 */
public class StalePositionException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** For authors of stores. Null stands for no position. */
    public StalePositionException(String source, @Nullable Long expected, @Nullable Long stored) {
        super("the position of " + source + " is " + (stored == null ? "absent" : stored) + ", but was expected to be "
                + (expected == null ? "absent" : expected) + "; nothing was written, so resume from positions()");
    }
}
