package dev.upsum.flush;

import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** The flusher's logger, whose failures are not the flusher's. */
final class Log {
    private static final System.Logger LOGGER = System.getLogger(Flusher.class.getName());

    private Log() {}

    /** Loads the logger while there is memory for it: a class whose loading fails stays broken. */
    static void prepare() {}

    static void write(Level level, String message, @Nullable Throwable cause) {
        try {
            LOGGER.log(level, message, cause);
        } catch (RuntimeException | Error ignored) {
            // There is nowhere left to report it, and delivery matters more.
        }
    }
}
