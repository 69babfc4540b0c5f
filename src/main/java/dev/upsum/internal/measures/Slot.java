package dev.upsum.internal.measures;

/** Where a measure starts: {@code at} in a row's words, {@code ref} in its references, and {@code from} in an event's words. */
record Slot(String name, Kind kind, int at, int ref, int from) {
    /** What a measure threw, or what a function of it did, under its name. */
    RuntimeException refusal(Exception cause) {
        String message = "the measure \"" + name + "\" refused the event, so no measure has it: "
                + (cause instanceof Refusal ? cause.getMessage() : cause);
        return new IllegalArgumentException(message, cause instanceof Refusal ? null : cause);
    }

    /** As {@link #refusal}, for what its aggregate threw. A limit stays an {@link IllegalStateException}. */
    RuntimeException refusalOfAggregate(String what, Exception cause) {
        String message = "the measure \"" + name + "\" refused the " + what + ": " + cause;
        return cause instanceof IllegalStateException
                ? new IllegalStateException(message, cause)
                : new IllegalArgumentException(message, cause);
    }
}
