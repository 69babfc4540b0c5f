package dev.upsum.internal.journal;

import dev.upsum.internal.table.Headroom;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Lets many callers share a sync. Those who come while one is under way form the next <i>round</i>. Its first member waits for the
 * one under way and then syncs for all, so no thread is started. Thread-safe.
 */
final class SharedSync {
    /** Syncs all that was written before it was called. */
    interface Step {
        void run() throws IOException;
    }

    private final Step step;

    /** The round that has not begun, if it has members. */
    private @Nullable CompletableFuture<@Nullable Throwable> forming;

    private CompletableFuture<@Nullable Throwable> latest = CompletableFuture.completedFuture(null);

    SharedSync(Step step) {
        this.step = step;
    }

    /** Returns what the round threw, or null. An interrupt does not cut the wait short. */
    @Nullable
    Throwable join() {
        // A first member that overflowed its stack would leave the others waiting.
        Headroom.forBatch();
        CompletableFuture<@Nullable Throwable> round;
        CompletableFuture<@Nullable Throwable> before = null;
        synchronized (this) {
            if (forming == null) {
                forming = new CompletableFuture<>();
                before = latest;
                latest = forming;
            }
            round = forming;
        }
        if (before != null) {
            round.complete(lead(before));
        }
        return round.join();
    }

    private @Nullable Throwable lead(CompletableFuture<@Nullable Throwable> before) {
        try {
            try {
                before.join();
            } finally {
                synchronized (this) {
                    forming = null;
                }
            }
            step.run();
            return null;
        } catch (Throwable e) {
            return e;
        }
    }
}
