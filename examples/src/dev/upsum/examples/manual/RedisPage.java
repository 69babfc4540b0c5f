package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import dev.upsum.redis.RedisStore;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import redis.clients.jedis.UnifiedJedis;

/** The code of docs/redis.md. */
final class RedisPage {
    private RedisPage() {}

    static List<Map.Entry<Bucket<String>, Double>> rank(UnifiedJedis redis) {
        TimeSeriesAggregator<String> sales = Aggregator.builder().buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));
        KeyCodec<Bucket<String>> keys = KeyCodec.bucketed(KeyCodec.strings());
        RedisStore<Bucket<String>, Summary> store = RedisStore.builder(redis, "sales", keys, sales)
                .rankBy("units", Summary::sum)
                .expireAfter(Duration.ofDays(7))
                .open();
        Flusher<Bucket<String>, Summary> flusher =
                Flusher.builder(sales, store).every(Duration.ofSeconds(1)).start();

        List<Map.Entry<Bucket<String>, Double>> today = store.top("units", Instant.now(), 10);
        flusher.close();
        return today;
    }
}
