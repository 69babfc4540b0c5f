package dev.upsum.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.fixtures.Trees;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Level;
import java.util.logging.Logger;

/**
 * Runs a {@link Workload} for a long time, in cycles of ten seconds: keys multiply, the database crashes and returns, and
 * the keys cool. Fails unless the totals are exact and the heap ends as small as it began. See scripts/soak.
 */
public final class Soak {
    private static final int CYCLE_SECONDS = 10;
    private static final int CRASH_AT = 2;
    private static final int RETURN_AT = 5;
    private static final int FEWEST_CYCLES = 3;
    private static final long ALLOWED_GROWTH_BYTES = 4 << 20;
    private static final Logger LIBRARY_LOG = Logger.getLogger("dev.upsum");

    private static volatile boolean stopping;

    private Soak() {}

    public static void main(String[] arguments) throws Exception {
        if (arguments.length != 1
                || !arguments[0].matches("\\d{1,9}")
                || Integer.parseInt(arguments[0]) < FEWEST_CYCLES * CYCLE_SECONDS) {
            System.err.println("usage: scripts/soak [SECONDS], at least " + FEWEST_CYCLES * CYCLE_SECONDS);
            System.exit(2);
        }
        LIBRARY_LOG.setLevel(Level.SEVERE); // the outages are meant
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        Path directory = Files.createTempDirectory("upsum-soak-");
        try (ThrowawayPostgres postgres = ThrowawayPostgres.create()) {
            Workload workload = new Workload(ThrowawayPostgres.dataSource(postgres.url("postgres")), directory);
            List<Thread> threads = new ArrayList<>();
            workload.writers().forEach(writer -> threads.add(repeat(writer, 10)));
            threads.add(repeat(workload::readMemory, 100));
            threads.add(repeat(workload::readDatabase, 250));

            List<Long> heaps = new ArrayList<>();
            int cycles = Integer.parseInt(arguments[0]) / CYCLE_SECONDS;
            for (int cycle = 0; cycle < cycles; cycle++) {
                heaps.add(runCycle(cycle, workload, postgres));
                System.out.printf(
                        "cycle %d of %d: heap %,d KB, %s%n", cycle + 1, cycles, heaps.get(cycle) >> 10, workload);
            }
            stopping = true;
            for (Thread thread : threads) {
                thread.join();
            }
            workload.closeAndCheck();
            // The first cycle is still loading classes. Of the last two the smaller counts, as one may catch a backlog.
            assertThat(Math.min(heaps.get(cycles - 1), heaps.get(Math.max(2, cycles - 2))))
                    .as("bytes in use at the end")
                    .isLessThan(heaps.get(1) + ALLOWED_GROWTH_BYTES);
        }
        Trees.delete(directory);
        System.out.println("The totals are exact, and memory is flat.");
    }

    /** Returns the least heap in use after a collection, once the database is back. */
    private static long runCycle(int cycle, Workload workload, ThrowawayPostgres postgres) throws InterruptedException {
        long leastHeap = Long.MAX_VALUE;
        for (int second = 0; second < CYCLE_SECONDS; second++) {
            workload.useKeys(cycle, second < RETURN_AT ? 6_000 * (second + 1) : 2);
            if (second == CRASH_AT) {
                postgres.crash();
            } else if (second == RETURN_AT) {
                postgres.start();
            }
            Thread.sleep(1_000);
            if (second > RETURN_AT) {
                System.gc();
                leastHeap = Math.min(
                        leastHeap,
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
            }
        }
        return leastHeap;
    }

    private static Thread repeat(Runnable step, long periodMillis) {
        Thread thread = new Thread(() -> {
            long period = periodMillis * 1_000_000;
            while (!stopping) {
                step.run();
                // Writers wake on the same tick, so that they contend although they mostly sleep.
                LockSupport.parkNanos(period - Math.floorMod(System.nanoTime(), period));
            }
        });
        thread.start();
        return thread;
    }
}
