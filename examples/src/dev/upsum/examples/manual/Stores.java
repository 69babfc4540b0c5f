package dev.upsum.examples.manual;

import dev.upsum.Aggregate;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.Snapshot;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import dev.upsum.postgres.TotalsCache;
import dev.upsum.store.Selection;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import javax.sql.DataSource;

/** The code of docs/stores.md. */
final class Stores {
    private Stores() {}

    record Call(long tokens, double millis) {}

    record Usage(String tenant, String model) {}

    record ByModel(String model) {}

    static final Measure<Call, Long> TOKENS = Measure.sumLong("tokens", Call::tokens);

    static List<Object> ask(DataSource dataSource, Aggregate<Call, ?, Totals> measures, Instant from, Instant to) {
        CustomTimeSeries<Usage, Call, Totals> hourly =
                Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC), measures);
        KeyCodec<Bucket<Usage>> keys = KeyCodec.bucketed(KeyCodec.ofRecord(Usage.class));
        PostgresTable<Bucket<Usage>, Totals> store =
                PostgresStore.builder(dataSource, "usage", keys).createTable().openFor(hourly);
        Flusher<Bucket<Usage>, Totals> flusher = Flusher.builder(hourly, store).start();

        Selection<Bucket<Usage>, Totals> month =
                store.select().where("tenant", "acme").between(from, to);
        Totals bill = month.total();
        NavigableMap<Instant, Totals> chart = month.series();
        Snapshot<ByModel, Totals> lines = month.groupBy(ByModel.class);
        month.forEach((key, totals) -> System.out.println(key + " " + totals));
        return List.of(flusher, bill, chart, lines);
    }

    static long erase(Flusher<Bucket<Usage>, Totals> flusher, PostgresTable<Bucket<Usage>, Totals> store) {
        flusher.discard(bucket -> bucket.key().tenant().equals("acme")); // on each instance
        long rows = store.select().where("tenant", "acme").delete(); // then on any one
        return rows;
    }

    static boolean isOverQuota(
            PostgresTable<Bucket<String>, Totals> store,
            Flusher<Bucket<String>, Totals> flusher,
            TimeBuckets months,
            long limit) {
        TotalsCache<Bucket<String>, Totals> cache = TotalsCache.builder(store, flusher)
                .maxKeys(100_000)
                .refreshEvery(Duration.ofSeconds(2))
                .start();

        Optional<Totals> used = cache.get(new Bucket<>("acme", months.startOf(Instant.now())));
        boolean refuse = used.isPresent() && used.get().get(TOKENS) >= limit;
        return refuse;
    }
}
