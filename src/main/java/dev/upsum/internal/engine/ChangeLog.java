package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.SpelledEvent;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A journal, as the engine sees it. Each change is handed over as a step, which the journal runs once it has room for the record,
 * and then records. If it has no room or is closed, it throws and the step is not run. Its locks come after the drainer's and
 * before the gate. Thread-safe.
 */
public interface ChangeLog {
    /** Takes an offer on to its row. */
    interface Applier {
        /** Returns false if it was too late. The change is a {@link SpelledEvent} or the user's value. */
        boolean apply(long word, @Nullable Object key, Object change, long millis, boolean isNow);
    }

    /** One call that changes many rows. */
    interface Changes {
        int size();

        /** A {@link Row}, or a {@link SpelledEvent} that is good until the next call; null if there is nothing at this index. */
        @Nullable
        Object change(int i);

        /** False for the overflow of a snapshot. */
        default boolean hasKey(int i) {
            return true;
        }

        long word(int i);

        @Nullable
        Object key(int i);

        long millis(int i);

        /** Marks each change that it has made, also if it throws. */
        void apply(boolean[] made);
    }

    /** The arguments are those of {@link DirectWriter#write}. */
    void offer(
            long word,
            @Nullable Object key,
            long whole,
            double value,
            long id,
            long millis,
            int detail,
            boolean isNow,
            @Nullable Object object,
            Applier applier);

    void write(Changes changes);

    /** The step returns whether it removed anything. */
    void remove(long word, @Nullable Object key, BooleanSupplier removal);

    /**
     * The step removes these keys from the tables. The keys that pass the test leave the undelivered batches with it, and then the files.
     */
    <K> void discard(KeyType<K> keyType, List<K> keys, Predicate<? super K> test, Runnable removal);

    /**
     * The cut fills {@code taken}, from the buckets that end by a time or from {@link Drainer#ALL}, and the marks hold after it. What a
     * lease takes is kept until it is {@link #delivered}.
     */
    void drain(SnapshotRows<?> taken, boolean byLease, long endingBy, Coverage.@Nullable Marks after, Runnable cut);

    /** The oldest batch that was drained before this lease began, and that it has yet to be given. */
    @Nullable
    SnapshotRows<?> takeWaiting();

    /** Runs a step with no writer at work. If the caller is one, it does nothing. */
    void unlessWriting(Runnable step);

    /** For a step of {@link #unlessWriting}. False if there is no room, and the buckets must stay for now. */
    boolean tryNoteExpiry(long[] bucketStarts, boolean keepsUndrained);

    void setLeased(boolean leased);

    /** Says that all that the lease has been given is stored. */
    void delivered();

    boolean hasUndelivered();
}
