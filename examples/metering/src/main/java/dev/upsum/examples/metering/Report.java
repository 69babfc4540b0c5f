package dev.upsum.examples.metering;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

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
    private static final long MOST_MILLIS = Duration.ofDays(1).toMillis();
    private static final Duration OLDEST = Duration.ofDays(35);
    private static final Duration CLOCK_SKEW = Duration.ofMinutes(5);

    Call priced(BigDecimal price) {
        require(tokens >= 0 && tokens <= MOST_TOKENS, "tokens must be from 0 to " + MOST_TOKENS, tokens);
        require(millis >= 0 && millis <= MOST_MILLIS, "millis must be from 0 to " + MOST_MILLIS, millis);
        return new Call(user, tokens, price.multiply(BigDecimal.valueOf(tokens)), millis, failed);
    }

    /** Each quarter hour takes memory, so a client may not name any that it likes. */
    Instant timeOr(Instant now) {
        Instant at = time == null ? now : time;
        require(
                at.isAfter(now.minus(OLDEST)) && at.isBefore(now.plus(CLOCK_SKEW)),
                "time must be in the last " + OLDEST.toDays() + " days",
                at);
        return at;
    }

    private static void require(boolean holds, String rule, Object value) {
        if (!holds) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, rule + ", but was " + value);
        }
    }
}
