package dev.upsum.postgres;

import dev.upsum.store.StorageException;
import java.sql.SQLException;

/**
 * The database or the connection failed; the cause is the driver's {@link SQLException}. A write that ends so was applied
 * wholly or not at all, and the caller cannot tell which. Repeating it is safe, except for a commit that moves no position.
 */
public final class StoreException extends StorageException {
    private static final long serialVersionUID = 1;

    StoreException(String target, SQLException cause, String explanation) {
        super("PostgreSQL failed on " + target + ": " + cause.getMessage() + explanation, cause);
    }
}
