package dev.upsum.postgres;

import dev.upsum.store.StalePositionException;
import org.jspecify.annotations.Nullable;

/**
 * A commit wrote nothing, because a position was not where its caller expected. Another consumer has moved it, or an
 * earlier try of this commit went through after all. Discard the snapshot and resume from {@link PostgresStore#positions()}.
 */
public final class PositionConflictException extends StalePositionException {
    private static final long serialVersionUID = 1;

    PositionConflictException(String source, @Nullable Long expected, @Nullable Long stored) {
        super(source, expected, stored);
    }
}
