package dev.upsum.internal.state;

import java.util.List;
import java.util.function.IntConsumer;

/** For a child JVM: runs steps with so little memory that their allocations fail, first one and then a later one. */
public final class FullHeap {
    /** With these, what is let go can be allocated again to the byte, and no sooner. */
    public static final List<String> JVM_OPTIONS =
            List.of("-Xmx32m", "-XX:+UseSerialGC", "-XX:-UseTLAB", "-XX:MarkSweepDeadRatio=0");

    private static final int CRUMB_BYTES = 48;
    private static final int TOP_UP_STEPS = 16;

    private final byte[][] ballast = new byte[1_024][];
    private final byte[][] crumbs = new byte[16_384][];
    private int crumbCount;

    private FullHeap() {}

    /** Runs each step once, and returns which of them did not run out of memory. */
    public static boolean[] attempt(int steps, IntConsumer step) {
        boolean[] succeeded = new boolean[steps];
        FullHeap heap = new FullHeap();
        heap.fill();
        int failuresInARow = 0;
        boolean anyFailed = false;
        for (int i = 0; i < steps; i++) {
            try {
                step.accept(i);
                succeeded[i] = true;
            } catch (OutOfMemoryError expected) {
                // No Math.min: there may be no room to link its class.
                heap.release(failuresInARow < 10 ? 1 << failuresInARow : 1 << 10);
                failuresInARow++;
                anyFailed = true;
            }
            // The JVM's own threads may let go of something after the fill, enough for all steps.
            if (succeeded[i] && (failuresInARow > 0 || (!anyFailed && i % TOP_UP_STEPS == 0))) {
                failuresInARow = 0;
                heap.takeCrumbs(heap.crumbs.length);
            }
        }
        heap.release(heap.crumbCount);
        return succeeded;
    }

    private void fill() {
        takeCrumbs(crumbs.length / 2);
        try {
            for (int i = 0; i < ballast.length; i++) {
                ballast[i] = new byte[1 << 16];
            }
        } catch (OutOfMemoryError expected) {
            takeCrumbs(crumbs.length);
        }
    }

    private void takeCrumbs(int upTo) {
        try {
            for (; crumbCount < upTo; crumbCount++) {
                crumbs[crumbCount] = new byte[CRUMB_BYTES];
            }
        } catch (OutOfMemoryError expected) {
            // Less than a crumb is left.
        }
    }

    private void release(int count) {
        for (int i = 0; i < count && crumbCount > 0; i++) {
            crumbs[--crumbCount] = null;
        }
    }
}
