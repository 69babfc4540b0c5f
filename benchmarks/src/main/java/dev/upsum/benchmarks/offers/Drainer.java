package dev.upsum.benchmarks.offers;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** A thread that drains at a fixed rate, and adds up what it got. */
final class Drainer {
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> draining;
    private Tally drained = Tally.NOTHING;

    Drainer(Supplier<Tally> drain, long periodMillis) {
        draining = thread.scheduleAtFixedRate(
                () -> drained = drained.plus(drain.get()), 0, periodMillis, TimeUnit.MILLISECONDS);
    }

    Tally stop() throws InterruptedException, ExecutionException {
        try {
            if (!draining.cancel(false)) {
                draining.get(); // It ended by itself, so this throws the reason.
            }
            return thread.submit(() -> drained).get();
        } finally {
            thread.shutdown();
        }
    }
}
