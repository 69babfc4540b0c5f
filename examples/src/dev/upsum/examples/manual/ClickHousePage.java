package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.clickhouse.ClickHouseStore;
import dev.upsum.flush.Flusher;
import java.net.URI;
import java.time.ZoneOffset;

/** The code of docs/clickhouse.md. */
final class ClickHousePage {
    private ClickHousePage() {}

    static Flusher<Bucket<String>, Summary> keepHistory(URI server, String password) {
        TimeSeriesAggregator<String> latency =
                Aggregator.builder().quantiles().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC));
        KeyCodec<Bucket<String>> keys = KeyCodec.bucketed(KeyCodec.strings());
        ClickHouseStore<Bucket<String>, Summary> store = ClickHouseStore.builder(server, "latency", keys)
                .database("metrics")
                .credentials("upsum", password)
                .createTable()
                .openFor(latency);
        Flusher<Bucket<String>, Summary> flusher =
                Flusher.builder(latency, store).start();
        return flusher;
    }
}
