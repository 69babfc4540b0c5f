package dev.upsum.redis;

import dev.upsum.TimeBuckets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** When buckets expire. Thread-safe. */
record Expiry(TimeBuckets buckets, Duration retention) {
    /** Answers with something if the bucket is gone. */
    private static final String SWEEP = """
            for k = 2, #KEYS do redis.call('PEXPIREAT', KEYS[k], ARGV[2]) end
            if redis.call('EXISTS', KEYS[2]) == 1 then return {} end
            redis.call('ZREM', KEYS[1], ARGV[1])
            return {'gone'}
            """;

    /** In milliseconds since the epoch. */
    String of(Instant bucket) {
        return Long.toString(Math.max(1, buckets.endOf(bucket).plus(retention).toEpochMilli()));
    }

    /** The server drops no entry from the list of buckets, nor a bucket that was written before there was an expiry. */
    void sweep(Keyspace keyspace, List<String> rankings) {
        while (true) {
            List<String> oldest = keyspace.call(redis -> redis.zrange(keyspace.buckets(), 0, 0));
            if (oldest.isEmpty()) {
                return;
            }
            Instant bucket = Instant.parse(oldest.get(0));
            List<String> keys = new ArrayList<>(List.of(keyspace.buckets(), keyspace.rows(bucket)));
            rankings.forEach(name -> keys.add(keyspace.ranking(name, bucket)));
            if (keyspace.run(SWEEP, keys, List.of(oldest.get(0), of(bucket))).isEmpty()) {
                return;
            }
        }
    }
}
