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

    /**
     * The bytes of the cleanest of a few long stretches of runs. The first stretches pay for linking, growth and what only the
     * interpreter allocates. Whatever allocates periodically does so in each.
     */
    public static long onceWarm(int runsInAStretch, Runnable work) {
        Runnable stretch = () -> {
            for (int run = 0; run < runsInAStretch; run++) {
                work.run();
            }
        };
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 6 && least > 0; i++) {
            least = Math.min(least, of(stretch));
        }
        return least;
    }
}
