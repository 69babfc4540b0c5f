package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** Makes a call at every depth on the way back from the end of a stack, so that it overflows at each point of the call in turn. */
final class FullStack {
    private final int enough;
    private final Runnable call;
    private int overflowed;
    private int returned;

    private FullStack(int enough, Runnable call) {
        this.enough = enough;
        this.call = call;
    }

    /** Stops once {@code enough} calls have returned, and returns how many did. */
    static int attempt(int enough, Runnable call) throws Exception {
        FullStack run = new FullStack(enough, call);
        FutureTask<Void> overflowing = new FutureTask<>(run::recurse, null);
        Thread thread = new Thread(null, overflowing, "deep", 200_000);
        thread.setDaemon(true);
        thread.start();
        overflowing.get(60, TimeUnit.SECONDS);
        assertThat(run.overflowed).isPositive();
        return run.returned;
    }

    @SuppressWarnings("InfiniteRecursion")
    private void recurse() {
        try {
            recurse();
        } catch (StackOverflowError bottom) {
            // The calls start here.
        }
        if (returned < enough) {
            try {
                call.run();
                returned++;
            } catch (StackOverflowError expected) {
                overflowed++;
            }
        }
    }
}
