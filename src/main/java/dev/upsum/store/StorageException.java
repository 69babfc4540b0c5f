package dev.upsum.store;

import org.jspecify.annotations.Nullable;

/**
 * The database or the connection failed. The caller cannot tell whether a write that ends so was applied. Repeating it is safe, except
 * for a commit that moves no position.
 */
public class StorageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** For authors of stores. */
    public StorageException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
