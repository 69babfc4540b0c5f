package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** An aggregator's health at about one moment. Event counts run from when it was built. Immutable and thread-safe. */
public final class AggregatorStats {
    private final long keys;
    private final long hotKeys;
    private final long skipped;
    private final long folded;
    private final long expired;
    private final long corrections;
    private final long bytes;

    AggregatorStats(long keys, long hotKeys, long skipped, long folded, long expired, long corrections, long bytes) {
        this.keys = keys;
        this.hotKeys = hotKeys;
        this.skipped = skipped;
        this.folded = folded;
        this.expired = expired;
        this.corrections = corrections;
        this.bytes = bytes;
    }

    /** Keys held; in a time series, pairs of key and bucket. */
    public long keys() {
        return keys;
    }

    /** Keys that are striped now: so busy that writers count them in sub-rows of their own. */
    public long hotKeys() {
        return hotKeys;
    }

    /** NaN and infinite values that {@link AggregatorBuilder#skipNonFinite} left out. */
    public long skipped() {
        return skipped;
    }

    /** Events that {@link WhenFull#FOLD} sent to the overflow. */
    public long folded() {
        return folded;
    }

    /** Events that outlived {@link TimeBuckets#retain}, or arrived after their bucket had. */
    public long expired() {
        return expired;
    }

    /**
     * Events that were drained after their bucket had been drained as closed, by {@link TimeSeriesAggregator#drainBefore} or a flusher of
     * {@linkplain dev.upsum.flush.FlusherBuilder#onlyClosedBuckets closed buckets}.
     */
    public long corrections() {
        return corrections;
    }

    /** An estimate of the heap held, without key objects or the states of a custom aggregate. */
    public long bytes() {
        return bytes;
    }

    /** Each figure by the name of its method. Unmodifiable, and what Jackson writes. */
    @JsonValue
    public Map<String, Object> toMap() {
        Map<String, Object> map = new LinkedHashMap<>();
        map.put("keys", keys);
        map.put("hotKeys", hotKeys);
        map.put("skipped", skipped);
        map.put("folded", folded);
        map.put("expired", expired);
        map.put("corrections", corrections);
        map.put("bytes", bytes);
        return Collections.unmodifiableMap(map);
    }

    @Override
    public String toString() {
        return "AggregatorStats[keys=" + keys + ", hotKeys=" + hotKeys + ", skipped=" + skipped + ", folded=" + folded
                + ", expired=" + expired + ", corrections=" + corrections + ", bytes=" + bytes + "]";
    }
}
