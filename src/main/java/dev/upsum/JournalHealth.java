package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.upsum.internal.journal.OpenJournal;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A {@link Journal}'s health at about one moment. Immutable and thread-safe. */
public final class JournalHealth {
    private final long bytesOnDisk;
    private final Instant lastSync;
    private final @Nullable Throwable failure;
    private final OpenJournal.Recovered recovered;

    JournalHealth(OpenJournal journal) {
        this.bytesOnDisk = journal.bytesOnDisk();
        this.lastSync = journal.lastSync();
        this.failure = journal.failure();
        this.recovered = journal.recovered();
    }

    /** The size of its files. */
    public long bytesOnDisk() {
        return bytesOnDisk;
    }

    /** Changes that returned before this survive a power cut. Opening counts as a sync. */
    public Instant lastSync() {
        return lastSync;
    }

    /** Why a sync or a checkpoint has failed, until a checkpoint succeeds. */
    public Optional<Throwable> failure() {
        return Optional.ofNullable(failure);
    }

    /** Whether {@code open} found that the run before had not closed the journal. */
    public boolean recoveredFromCrash() {
        return !recovered.wasClosed();
    }

    /** The keys that {@code open} put back; in a time series, pairs of key and bucket. */
    public long recoveredKeys() {
        return recovered.keys();
    }

    /** The events of those keys and of the overflow. */
    public long recoveredEvents() {
        return recovered.events();
    }

    /** The undelivered batches that {@code open} found, which are apart from those keys. */
    public int recoveredBatches() {
        return recovered.batches();
    }

    /** How long {@code open} took. */
    public Duration recoveryTime() {
        return recovered.took();
    }

    /**
     * Each figure by the name of its method. Times are ISO-8601 text, and the failure is its class and message, or null.
     * Unmodifiable, and what Jackson writes.
     */
    @JsonValue
    public Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put("bytesOnDisk", bytesOnDisk);
        map.put("lastSync", lastSync.toString());
        map.put("failure", Objects.toString(failure, null));
        map.put("recoveredFromCrash", recoveredFromCrash());
        map.put("recoveredKeys", recoveredKeys());
        map.put("recoveredEvents", recoveredEvents());
        map.put("recoveredBatches", recoveredBatches());
        map.put("recoveryTime", recoveryTime().toString());
        return Collections.unmodifiableMap(map);
    }

    @Override
    public String toString() {
        return "JournalHealth" + toMap();
    }
}
