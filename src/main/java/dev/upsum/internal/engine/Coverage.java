package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.SnapshotRows;
import java.lang.ref.WeakReference;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Since when a time series holds all its events, so that a rate does not take the time before for a quiet one, and which buckets have
 * gone as closed. Thread-safe, with one drain at a time.
 */
public final class Coverage {
    /**
     * All that it knows, which a journal keeps.
     *
     * @param begun when the series was built, or its earliest event if that is before
     * @param drainedUpTo the events before this time have left it
     * @param closedBy the buckets that end by this time have been drained as closed
     */
    public record Marks(long begun, long drainedUpTo, long closedBy) {}

    /** What a drain took, and the marks that hold again if it is merged back. */
    record Undo(
            WeakReference<SnapshotRows<?>> rows, @Nullable Marks before) {}

    /** A clock may step back by this much, and a drain just before still counts. */
    private static final long CLOCK_SLACK_MILLIS = 1000;

    private final InstantSource clock;
    private final @Nullable Boundaries buckets;
    private final boolean retains;

    private volatile long begun;
    private volatile long drainedUpTo = Long.MIN_VALUE;
    private volatile long closedBy = Long.MIN_VALUE;
    private volatile @Nullable Undo lastDrain;

    Coverage(Options options, boolean retains) {
        this.clock = options.clock();
        this.buckets = options.buckets();
        this.retains = retains;
        this.begun = nowOr(Long.MAX_VALUE);
    }

    /** Building and draining must work with a clock that has no time yet, such as one that a replayed log sets. */
    long nowOr(long unknown) {
        try {
            return buckets == null ? Long.MIN_VALUE : clock.millis();
        } catch (RuntimeException notSetYet) {
            return unknown;
        }
    }

    /** For an event that the series now holds. It allocates nothing. */
    public void noteEvent(long millis) {
        if (millis < begun) {
            beginAt(millis);
        }
    }

    private synchronized void beginAt(long millis) {
        begun = Math.min(begun, millis);
    }

    /** Null unless it is a time series. */
    public @Nullable Marks marks() {
        return buckets == null ? null : new Marks(begun, drainedUpTo, closedBy);
    }

    /**
     * The marks that will hold if a drain succeeds, or null as above.
     *
     * @param endingBy the drain takes the buckets that end by this time, or {@link Drainer#ALL}
     * @param closed those that end by this time are closed
     */
    @Nullable
    Marks afterDrain(long endingBy, long closed) {
        if (buckets == null) {
            return null;
        }
        long now = nowOr(Long.MIN_VALUE);
        long upTo = endingBy == Drainer.ALL ? now : buckets.spanOf(endingBy).start();
        return new Marks(
                begun,
                retains ? Long.MIN_VALUE : Math.min(now, Math.max(drainedUpTo, upTo)),
                Math.max(closedBy, closed));
    }

    /** It allocates nothing. */
    void accept(@Nullable Marks marks) {
        if (marks != null) {
            noteEvent(marks.begun);
            drainedUpTo = marks.drainedUpTo;
            closedBy = marks.closedBy;
        }
    }

    /** Made before the cut of a drain, after which nothing may fail. */
    Undo undoOf(SnapshotRows<?> rows) {
        return new Undo(new WeakReference<>(rows), marks());
    }

    void noteTaken(Undo undo) {
        lastDrain = undo;
    }

    /** The marks from before the last drain that took anything, if these are its very rows. */
    @Nullable
    Marks beforeDrainOf(SnapshotRows<?> rows) {
        Undo last = lastDrain;
        return last != null && last.rows.refersTo(rows) ? last.before : null;
    }

    long closedBy() {
        return closedBy;
    }

    long since(long now) {
        long drained = drainedUpTo;
        return drained > now + CLOCK_SLACK_MILLIS ? begun : Math.max(begun, drained);
    }
}
