package dev.upsum.kafka;

import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** How a {@link KafkaIngest} was doing at about one moment. Counts run from its start. Immutable and thread-safe. */
public final class IngestHealth {
    /** Written by the consumer's thread alone. */
    static final class Counters {
        final AtomicLong stored = new AtomicLong();
        final AtomicLong refused = new AtomicLong();
        final AtomicLong skipped = new AtomicLong();
        final AtomicLong failures = new AtomicLong();
        volatile @Nullable Instant lastCommit;
        volatile @Nullable Throwable lastFailure;

        void noteFailure(Throwable failure) {
            lastFailure = failure;
            failures.incrementAndGet();
        }
    }

    private final boolean running;
    private final long recordsStored;
    private final long recordsRefused;
    private final long offsetsSkipped;
    private final long failures;
    private final @Nullable Instant lastCommit;
    private final @Nullable Throwable lastFailure;

    IngestHealth(boolean running, Counters counters) {
        this.running = running;
        this.recordsStored = counters.stored.get();
        this.recordsRefused = counters.refused.get();
        this.offsetsSkipped = counters.skipped.get();
        this.failures = counters.failures.get();
        this.lastCommit = counters.lastCommit;
        this.lastFailure = counters.lastFailure;
    }

    /** False once it has been closed, or has stopped for its {@link #lastFailure}. */
    public boolean isRunning() {
        return running;
    }

    /** The records in its commits, but for any commit whose answer was lost. */
    public long recordsStored() {
        return recordsStored;
    }

    /** How often {@link KafkaIngestBuilder#onRefused the handler} has taken a record. */
    public long recordsRefused() {
        return recordsRefused;
    }

    /** The offsets that {@link KafkaIngestBuilder#skipDeletedOffsets} has passed over. If that commit fails, another consumer may count them too. */
    public long offsetsSkipped() {
        return offsetsSkipped;
    }

    /**
     * How often a failure has made it read records again, or stop. Losing a commit or partitions to another consumer is none, and nor is an
     * outage of the broker that the client waits out.
     */
    public long failures() {
        return failures;
    }

    /** When it last stored some progress. That grows old on a quiet topic too, so alert on the group's lag. */
    public Optional<Instant> lastCommit() {
        return Optional.ofNullable(lastCommit);
    }

    /** What the latest failure threw, even if there were commits since. */
    public Optional<Throwable> lastFailure() {
        return Optional.ofNullable(lastFailure);
    }

    @Override
    public String toString() {
        return "IngestHealth[running=" + running + ", recordsStored=" + recordsStored + ", recordsRefused="
                + recordsRefused + ", offsetsSkipped=" + offsetsSkipped + ", failures=" + failures + ", lastCommit="
                + lastCommit + ", lastFailure=" + lastFailure + "]";
    }
}
