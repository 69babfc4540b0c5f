package dev.upsum.flush;

import com.fasterxml.jackson.annotation.JsonValue;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How a {@link Flusher} was doing at one moment. Immutable. */
public final class FlusherHealth {
    static final FlusherHealth AT_START = new FlusherHealth(null, null, 0, 0, 0, 0, List.of(), 0);

    private final @Nullable Instant lastSuccess;
    private final @Nullable Throwable lastFailure;
    private final long deliveredBatches;
    private final long rowsSetAside;
    private final long failures;
    private final long consecutiveFailures;
    private final List<String> pendingBatches;
    private final long pendingKeys;

    private FlusherHealth(
            @Nullable Instant lastSuccess,
            @Nullable Throwable lastFailure,
            long deliveredBatches,
            long rowsSetAside,
            long failures,
            long consecutiveFailures,
            List<String> pendingBatches,
            long pendingKeys) {
        this.lastSuccess = lastSuccess;
        this.lastFailure = lastFailure;
        this.deliveredBatches = deliveredBatches;
        this.rowsSetAside = rowsSetAside;
        this.failures = failures;
        this.consecutiveFailures = consecutiveFailures;
        this.pendingBatches = pendingBatches;
        this.pendingKeys = pendingKeys;
    }

    FlusherHealth afterSuccess(int batches, long setAside) {
        return new FlusherHealth(
                Instant.now(),
                lastFailure,
                deliveredBatches + batches,
                rowsSetAside + setAside,
                failures,
                0,
                pendingBatches,
                pendingKeys);
    }

    FlusherHealth afterFailure(Throwable failure) {
        return new FlusherHealth(
                lastSuccess,
                failure,
                deliveredBatches,
                rowsSetAside,
                failures + 1,
                consecutiveFailures + 1,
                pendingBatches,
                pendingKeys);
    }

    FlusherHealth withPending(List<? extends Batch<?, ?>> pending) {
        List<String> ids = pending.stream().map(Batch::id).toList();
        long keys = pending.stream().mapToLong(batch -> batch.snapshot().size()).sum();
        return new FlusherHealth(
                lastSuccess, lastFailure, deliveredBatches, rowsSetAside, failures, consecutiveFailures, ids, keys);
    }

    /**
     * When the sink last accepted a batch, or a flush found nothing to send. Alert on its age: it also grows while the
     * sink hangs, which counts as no failure.
     */
    public Optional<Instant> lastSuccess() {
        return Optional.ofNullable(lastSuccess);
    }

    /** What the latest failure threw, even if there were successes since. */
    public Optional<Throwable> lastFailure() {
        return Optional.ofNullable(lastFailure);
    }

    /** How many batches the sink has accepted from this flusher. */
    public long deliveredBatches() {
        return deliveredBatches;
    }

    /** How many rows of those batches a store kept apart from its totals, as it was refused them. Alert on any. */
    public long rowsSetAside() {
        return rowsSetAside;
    }

    /** How many times draining, spooling or sending has failed. */
    public long failures() {
        return failures;
    }

    /** The failures since the last success. */
    public long consecutiveFailures() {
        return consecutiveFailures;
    }

    /** The ids of the batches that the sink has yet to accept, oldest first. At most one, but for replay and closing. */
    public List<String> pendingBatches() {
        return pendingBatches;
    }

    /** How many keys those batches hold. */
    public long pendingKeys() {
        return pendingKeys;
    }

    /**
     * Each figure by the name of its method, with null for one that is empty. The time is ISO-8601 text, and the failure is its class
     * and message. Unmodifiable, and what Jackson writes.
     */
    @JsonValue
    public Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put("lastSuccess", Objects.toString(lastSuccess, null));
        map.put("lastFailure", Objects.toString(lastFailure, null));
        map.put("deliveredBatches", deliveredBatches);
        map.put("rowsSetAside", rowsSetAside);
        map.put("failures", failures);
        map.put("consecutiveFailures", consecutiveFailures);
        map.put("pendingBatches", pendingBatches);
        map.put("pendingKeys", pendingKeys);
        return Collections.unmodifiableMap(map);
    }

    @Override
    public String toString() {
        return "FlusherHealth[lastSuccess=" + lastSuccess + ", deliveredBatches=" + deliveredBatches + ", rowsSetAside="
                + rowsSetAside + ", failures="
                + failures + ", consecutiveFailures=" + consecutiveFailures + ", pendingBatches=" + pendingBatches
                + ", pendingKeys=" + pendingKeys + ", lastFailure=" + lastFailure + "]";
    }
}
