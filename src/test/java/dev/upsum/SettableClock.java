package dev.upsum;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;

/** A clock that one thread moves and any thread reads. */
final class SettableClock implements InstantSource {
    static final Instant START = Instant.parse("2024-03-01T00:00:00Z");

    private volatile Instant now = START;

    @Override
    public Instant instant() {
        return now;
    }

    void set(Instant time) {
        now = time;
    }

    void advance(Duration step) {
        set(now.plus(step));
    }
}
