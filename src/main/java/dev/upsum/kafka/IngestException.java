package dev.upsum.kafka;

import org.jspecify.annotations.Nullable;

/** Why a {@link KafkaIngest} has stopped. The store's totals and positions agree, so a new one can go on from them. */
public final class IngestException extends RuntimeException {
    private static final long serialVersionUID = 1;

    IngestException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
