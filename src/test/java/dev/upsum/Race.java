package dev.upsum;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/** Starts threads together and waits for them. A failure or a hang in any of them fails the test. */
final class Race {
    /** More than there are cores, so that threads are descheduled while they hold locks. */
    static final int THREADS = Math.max(8, 2 * Runtime.getRuntime().availableProcessors());

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(90);

    private Race() {}

    /** Gives each thread its number, from zero. */
    static void run(int threads, IntConsumer work) {
        CountDownLatch ready = new CountDownLatch(threads);
        List<FutureTask<Void>> tasks = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int number = i;
            FutureTask<Void> task = new FutureTask<>(() -> {
                ready.countDown();
                ready.await();
                work.accept(number);
                return null;
            });
            tasks.add(task);
            Thread thread = new Thread(task, "race-" + number);
            thread.setDaemon(true);
            thread.start();
        }
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        for (FutureTask<Void> task : tasks) {
            try {
                task.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (ExecutionException | InterruptedException | TimeoutException e) {
                throw new AssertionError("a thread failed or hung", e);
            }
        }
    }

    /** Also repeats each of {@code meanwhile} on a thread of its own, until the writers are done. */
    static void run(int writers, IntConsumer write, Runnable... meanwhile) {
        AtomicInteger writing = new AtomicInteger(writers);
        run(writers + meanwhile.length, thread -> {
            if (thread >= writers) {
                do {
                    meanwhile[thread - writers].run();
                } while (writing.get() > 0);
                return;
            }
            try {
                write.accept(thread);
            } finally {
                writing.decrementAndGet();
            }
        });
    }

    /** Deals the items out to several threads. */
    static <T> void forEach(List<T> items, Consumer<T> action) {
        run(THREADS, thread -> {
            for (int i = thread; i < items.size(); i += THREADS) {
                action.accept(items.get(i));
            }
        });
    }

    /** Repeats a step until the condition holds. */
    static void until(BooleanSupplier condition, Runnable step) {
        long deadline = System.nanoTime() + PATIENCE_NANOS;
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("the condition never held");
            }
            step.run();
        }
    }
}
