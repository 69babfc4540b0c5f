package dev.upsum.flush;

import static java.util.Objects.requireNonNull;

import dev.upsum.AnyAggregator;
import dev.upsum.DrainLease;
import dev.upsum.Drainable;
import dev.upsum.SnapshotCodec;
import dev.upsum.internal.journal.JournaledBatches;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link Flusher}. For one thread. A duration or a count that is not positive throws
 * {@link IllegalArgumentException}.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class FlusherBuilder<K, V> {
    // About 73 years: "never", and still safe to add to System.nanoTime().
    static final long LONGEST_NANOS = Long.MAX_VALUE / 4;

    private final Drainable<K, V> source;
    private final Sink<K, V> sink;
    private long periodNanos = TimeUnit.SECONDS.toNanos(10);
    private long keyLimit = Schedule.NO_KEY_LIMIT;
    private long firstRetryNanos = TimeUnit.MILLISECONDS.toNanos(100);
    private long longestRetryNanos = TimeUnit.SECONDS.toNanos(5);
    private long closeNanos = TimeUnit.SECONDS.toNanos(20);
    private @Nullable Duration grace;
    private @Nullable Path spoolDirectory;
    private @Nullable SnapshotCodec<K, V> spoolCodec;

    FlusherBuilder(Drainable<K, V> source, Sink<K, V> sink) {
        this.source = requireNonNull(source, "source");
        this.sink = requireNonNull(sink, "sink");
    }

    /** The time from the start of one flush to the start of the next: 10 seconds unless set. */
    public FlusherBuilder<K, V> every(Duration period) {
        periodNanos = positiveNanos(period, "period");
        return this;
    }

    /**
     * Also flushes once this many keys have new events. The flusher looks every 10 ms, so that offers pay nothing. This
     * is no bound on memory: for that, set {@code maxKeys} on the aggregator.
     */
    public FlusherBuilder<K, V> whenKeysReach(long keys) {
        if (keys < 1) {
            throw new IllegalArgumentException("keys must be at least 1, but was " + keys);
        }
        keyLimit = keys;
        return this;
    }

    /**
     * Sends each bucket of a time series once, with the first flush after the series' clock is {@code grace} past its end. An event that
     * comes later follows as a correction, and is counted in {@link dev.upsum.AggregatorStats#corrections}. {@link #whenKeysReach} counts
     * only closed buckets. {@link Flusher#flush()} sends the open ones too, and so does {@link Flusher#close()}, unless a {@link
     * dev.upsum.Journal} keeps them for the next start.
     *
     * @throws IllegalArgumentException if the grace is negative; zero is allowed
     */
    public FlusherBuilder<K, V> onlyClosedBuckets(Duration grace) {
        if (grace.isNegative()) {
            throw new IllegalArgumentException(
                    "grace must be from zero up, but was " + grace + "; pass how late events usually come");
        }
        this.grace = grace;
        return this;
    }

    /**
     * The pause after a failure, which doubles from {@code first} to {@code longest}: 100 ms and 5 seconds unless set.
     * Each is shortened at random by up to half, so that instances do not return to the sink together.
     *
     * @throws IllegalArgumentException if {@code longest} is less than {@code first}
     */
    public FlusherBuilder<K, V> backoff(Duration first, Duration longest) {
        long firstNanos = positiveNanos(first, "first");
        if (longest.compareTo(first) < 0) {
            throw new IllegalArgumentException("longest must be at least first, " + first + ", but was " + longest);
        }
        firstRetryNanos = firstNanos;
        longestRetryNanos = positiveNanos(longest, "longest");
        return this;
    }

    /** How long {@link Flusher#close()} waits for the sink: 20 seconds unless set. */
    public FlusherBuilder<K, V> closeWithin(Duration deadline) {
        closeNanos = positiveNanos(deadline, "deadline");
        return this;
    }

    /**
     * Saves each batch in {@code directory} before its first send, and deletes it once the sink has accepted it. The next
     * flusher to start there sends what is left, under the original ids. Give each aggregator of each instance a directory
     * of its own. It is created if absent. If the aggregator has a {@link dev.upsum.Journal}, what is in the spool is still sent,
     * and new batches stay in the journal.
     */
    public FlusherBuilder<K, V> spoolTo(Path directory, SnapshotCodec<K, V> codec) {
        requireNonNull(directory, "directory");
        spoolCodec = requireNonNull(codec, "codec");
        spoolDirectory = directory;
        return this;
    }

    /**
     * Starts the flusher's thread, which first sends what is in the spool or waits in the journal. Does not wait for the sink.
     *
     * @throws IllegalStateException if the aggregator or the spool directory has a flusher already, if the source drains several aggregators and one has a journal,
     *     or if {@link #onlyClosedBuckets} is set and the source is no time series
     * @throws IllegalArgumentException if the sink {@linkplain Sink#requireSettingsOf refuses the settings} of the aggregator
     *     or of a spooled batch
     * @throws java.io.UncheckedIOException if the spool cannot be opened, or holds a batch that the codec cannot read
     */
    public Flusher<K, V> start() {
        return start(Thread::new);
    }

    Flusher<K, V> start(ThreadFactory threads) {
        Log.prepare();
        // A class whose initializer meets a full heap is lost for good, and every flush needs this one.
        Instant unused = Instant.now();
        if (source instanceof AnyAggregator<K, V> aggregator) {
            sink.requireSettingsOf(aggregator.emptySnapshot());
        }
        DrainLease<K, V> lease = DrainLease.acquire(source);
        Backlog<K, V> backlog;
        try {
            if (grace != null) {
                long unusedButRefusesOtherSources = lease.closedKeys(grace);
            }
            JournaledBatches journal = journalOf(source);
            backlog = new Backlog<>(source, new Destinations(sink), lease, openSpool(journal), journal, grace);
        } catch (RuntimeException | Error e) {
            lease.close();
            throw e;
        }
        Schedule schedule = new Schedule(periodNanos, keyLimit, firstRetryNanos, longestRetryNanos);
        try {
            backlog.takeWaiting();
            backlog.pending().forEach(this::requireReplayable);
            return new Flusher<>(backlog, sink, schedule, closeNanos, threads).start();
        } catch (RuntimeException | Error e) {
            backlog.release();
            throw e;
        }
    }

    private static @Nullable JournaledBatches journalOf(Drainable<?, ?> source) {
        Set<AnyAggregator<?, ?>> targets = Set.copyOf(source.leaseTargets());
        List<JournaledBatches> journals = targets.stream()
                .map(JournaledBatches::of)
                .filter(Objects::nonNull)
                .toList();
        if (!journals.isEmpty() && targets.size() > 1) {
            throw new IllegalStateException(
                    "this source drains " + targets.size() + " aggregators into one batch, which the"
                            + " journal of one of them could not give again; give each aggregator a flusher of its own");
        }
        return journals.isEmpty() ? null : journals.get(0);
    }

    @SuppressWarnings("unchecked") // A codec refuses the batches of other keys and states.
    private @Nullable Spool<K, V> openSpool(@Nullable JournaledBatches journal) {
        if (journal == null) {
            return spoolDirectory == null ? null : Spool.open(spoolDirectory, requireNonNull(spoolCodec));
        }
        return Spool.leftIn(
                journal.directory,
                spoolDirectory == null || journal.isIn(spoolDirectory) ? null : spoolDirectory,
                spoolCodec != null ? spoolCodec : (SnapshotCodec<K, V>) journal.codec);
    }

    private void requireReplayable(Batch<K, V> spooled) {
        try {
            sink.requireSettingsOf(spooled.snapshot());
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the spool or the journal holds " + spooled + ", which the sink would refuse for ever ("
                            + e.getMessage()
                            + "); start once with the settings and the sink that it was made for, or move its"
                            + " files away to go on without its events",
                    e);
        }
    }

    static long positiveNanos(Duration duration, String name) {
        if (duration.isNegative() || duration.isZero()) {
            throw new IllegalArgumentException(name + " must be positive, but was " + duration);
        }
        return Math.min(TimeUnit.NANOSECONDS.convert(duration), LONGEST_NANOS);
    }
}
