package dev.upsum;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;

/** Counts the bytes that the calling thread allocates. */
public final class Allocations {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private Allocations() {}

    public static long of(Runnable work) {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        work.run();
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }

    /** The least over repeated runs, which leaves out class loading, linking and what only the interpreter allocates. */
    public static long onceWarm(Runnable work) {
        long least = Long.MAX_VALUE;
        for (int run = 0; run < 1_000 && least > 0; run++) {
            least = Math.min(least, of(work));
        }
        return least;
    }
}
