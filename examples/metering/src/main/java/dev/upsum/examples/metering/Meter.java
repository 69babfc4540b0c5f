package dev.upsum.examples.metering;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.SnapshotCodec;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.micrometer.HealthMetrics;
import dev.upsum.store.Selection;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;

/** The usage of each tenant and model, by quarter hour: a month in any time zone is a whole number of those. Thread-safe. */
class Meter implements AutoCloseable {
    record Key(String tenant, String model) {}

    static final Measure<Call, Long> TOKENS = Measure.sumLong("tokens", Call::tokens);
    static final Measure<Call, BigDecimal> COST = Measure.sumDecimal("cost", Plans.PRICE_PLACES, Call::cost);
    static final Aggregate<Call, ?, Totals> MEASURES = Aggregates.allOf(
            TOKENS,
            COST,
            Measure.countIf("errors", Call::failed),
            Measure.distinctText("users", Call::user),
            Measure.summary("millis", Aggregator.builder().quantiles(), Call::millis));
    static final TimeBuckets QUARTERS = TimeBuckets.of(Duration.ofMinutes(15));
    static final KeyCodec<Bucket<Key>> KEYS = KeyCodec.bucketed(KeyCodec.ofRecord(Key.class));

    final CustomTimeSeries<Key, Call, Totals> usage = Aggregator.builder().buildTimeSeries(QUARTERS, MEASURES);
    private final Journal journal;

    Meter(Path directory, MeterRegistry registry) throws IOException {
        journal = Journal.open(usage, directory, SnapshotCodec.of(KEYS, MEASURES));
        HealthMetrics.ofJournal("usage", journal).bindTo(registry);
        HealthMetrics.ofAggregator("usage", usage::stats).bindTo(registry);
    }

    /** Once this returns, neither a kill nor a power cut can lose the call. */
    void record(Key key, Call call, Instant time) {
        usage.offer(key, call, time);
        journal.sync();
    }

    long tokensIn(Bucket<Key> row) {
        return usage.get(row.key(), row.start(), QUARTERS.endOf(row.start())).get(TOKENS);
    }

    /** Has every call that this instance has recorded. */
    Selection<Bucket<Key>, Totals> select() {
        return Selection.of(usage, KEYS);
    }

    @Override
    public void close() {
        journal.close();
    }
}
