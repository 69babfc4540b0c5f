package dev.upsum.benchmarks.offers;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** Threads, platform or virtual, that offer without a pause until they are stopped. */
final class Crowd {
    private static final int CORES = Runtime.getRuntime().availableProcessors();
    private static final int WARM_UP_ROUNDS = 6;
    private static final long ALL_MILLIS = 100;
    private static final long FEW_MILLIS = 250;
    private static final long MOST_WAIT_MILLIS = 10_000;
    private static final long NAP_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private final ExecutorService threads;
    private final List<Future<Double>> writers = new ArrayList<>();
    private final AtomicInteger resting = new AtomicInteger();
    private volatile int awake = CORES;
    private volatile boolean stopped;

    Crowd(Scene scene, int size, boolean virtual) {
        threads = virtual ? virtualThreads() : Executors.newFixedThreadPool(size);
        for (int i = 0; i < size; i++) {
            int index = i;
            writers.add(threads.submit(() -> write(scene.writer(index, size), index, virtual)));
        }
    }

    /**
     * Among many busy threads the compiler hardly gets to run. So all of them show it the contended paths, and then most
     * of them rest while it compiles those.
     */
    void warmUp() throws InterruptedException {
        for (int round = 0; round < WARM_UP_ROUNDS; round++) {
            awake = CORES;
            // Before it is compiled, a batch of every thread takes longer than the whole rest.
            // The wait is bounded, since a virtual thread may not get its turn while others keep yielding.
            for (int waited = 0;
                    resting.get() < writers.size() - CORES
                            && writers.stream().noneMatch(Future::isDone)
                            && waited < MOST_WAIT_MILLIS;
                    waited++) {
                Thread.sleep(1);
            }
            Thread.sleep(FEW_MILLIS);
            awake = writers.size();
            Thread.sleep(ALL_MILLIS);
        }
    }

    /** Waits for every thread, and throws what any of them threw. */
    void stop() throws InterruptedException, ExecutionException {
        stopped = true;
        threads.shutdown();
        for (Future<Double> writer : writers) {
            writer.get();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Virtual threads take turns only when they yield.
    private double write(Scene.Writer writer, int index, boolean virtual) {
        double read = 0;
        while (!stopped) {
            if (index >= awake) {
                rest(index);
            }
            read += writer.offerBatch();
            if (virtual) {
                Thread.yield();
            }
        }
        return read;
    }

    private void rest(int index) {
        resting.incrementAndGet();
        while (index >= awake && !stopped) {
            LockSupport.parkNanos(NAP_NANOS);
        }
        resting.decrementAndGet();
    }

    private static ExecutorService virtualThreads() {
        try {
            return (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("virtual threads need JDK 21 or later", e);
        }
    }
}
