package dev.upsum.flink;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A local task's notice that it holds a partial state which must arrive before the watermark {@code due}.
 *
 * <p>Flink stops waiting for a task that goes idle. It waits again only once that task's watermark has caught up, and
 * the task cannot tell when that is. So from then on the task opens a claim where it starts a partial state, and settles
 * it with the state itself. Both go by the state's key, and so reach the same {@link GlobalWindowOperator}, in order.
 *
 * <p>A claim travels as three numbers after the bounds of a partial state's windows, which come in pairs. The record
 * that opens it has no windows and no state.
 */
record Claim(long task, long due) {
    private static final int LENGTH = 3;
    private static final long OPENS = 0;
    private static final long SETTLES = 1;

    /** Null for the bounds of a partial state that was not claimed. */
    static @Nullable Claim in(long[] bounds) {
        int start = bounds.length - LENGTH;
        return bounds.length % 2 == 0 ? null : new Claim(bounds[start], bounds[start + 1]);
    }

    static boolean opens(long[] boundsAndClaim) {
        return boundsAndClaim[boundsAndClaim.length - 1] == OPENS;
    }

    static long[] removeFrom(long[] boundsAndClaim) {
        return Arrays.copyOf(boundsAndClaim, boundsAndClaim.length - LENGTH);
    }

    long[] opening() {
        return new long[] {task, due, OPENS};
    }

    long[] settling(long[] bounds) {
        long[] all = Arrays.copyOf(bounds, bounds.length + LENGTH);
        all[bounds.length] = task;
        all[bounds.length + 1] = due;
        all[bounds.length + 2] = SETTLES;
        return all;
    }
}
