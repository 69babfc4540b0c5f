package dev.upsum.flush;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A flush or a close did not deliver everything. The cause is what the sink last threw, if it threw. */
public final class FlushException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient @Nullable List<Batch<?, ?>> undelivered;

    FlushException(String message, @Nullable Throwable cause, List<? extends Batch<?, ?>> undelivered) {
        super(message, cause);
        this.undelivered = List.copyOf(undelivered);
    }

    static FlushException of(List<FlushException> failures) {
        FlushException all = new FlushException(
                failures.size() + " of the flushers did not deliver everything; the first: "
                        + failures.get(0).getMessage(),
                failures.get(0).getCause(),
                failures.stream()
                        .flatMap(failure -> failure.undelivered().stream())
                        .toList());
        failures.forEach(all::addSuppressed);
        return all;
    }

    /**
     * From {@link Flusher#close()} or {@link Flusher#closeAll}, the batches that are neither delivered nor spooled, oldest first. They are now the
     * caller's. The sink may have stored the first without saying so: pass them on with their ids.
     *
     * <p>Empty from {@link Flusher#flush()}, whose flusher keeps its batches and goes on trying, and after Java
     * serialization.
     */
    public List<Batch<?, ?>> undelivered() {
        return undelivered == null ? List.of() : undelivered;
    }
}
