package dev.upsum.examples.metering;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What the API's gateway sends after a call.
 *
 * @param time null for now
 */
record Report(
        @Nullable String user,
        long tokens,
        double millis,
        boolean failed,
        @Nullable Instant time) {
    private static final long MOST_TOKENS = 1_000_000_000;
    private static final Duration OLDEST = Duration.ofDays(35);
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

    Call priced(BigDecimal price) {
        if (tokens < 0 || tokens > MOST_TOKENS) {
            throw new IllegalArgumentException("tokens must be from 0 to " + MOST_TOKENS + ", but was " + tokens);
        }
        return new Call(user, tokens, price.multiply(BigDecimal.valueOf(tokens)), millis, failed);
    }

    /** Each quarter hour takes memory, so a client may not name any that it likes. */
    Instant timeOr(Instant now) {
        if (time != null && (time.isBefore(now.minus(OLDEST)) || time.isAfter(now.plus(CLOCK_SKEW)))) {
            throw new IllegalArgumentException(
                    "time must be in the last " + OLDEST.toDays() + " days, but was " + time);
        }
        return time == null ? now : time;
    }
}
