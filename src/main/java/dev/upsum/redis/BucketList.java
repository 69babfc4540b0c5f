package dev.upsum.redis;

import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import redis.clients.jedis.params.ZRangeParams;

/** The starts of a store's buckets, oldest first. Some may have expired. Thread-safe. */
record BucketList(Keyspace keyspace) {
    private static final int PAGE = 500;

    Optional<Instant> oldest() {
        return buckets(ZRangeParams.zrangeParams(0, 0)).stream().findFirst();
    }

    /** Between two seconds of the epoch, both included. */
    void forEach(double earliest, double latest, Consumer<Instant> action) {
        for (double from = earliest; from <= latest; ) {
            // Many buckets can start in one second, so a page ends with a whole one.
            List<Instant> edge =
                    buckets(ZRangeParams.zrangeByScoreParams(from, latest).limit(PAGE, 1));
            double to = edge.isEmpty() ? latest : (double) edge.get(0).getEpochSecond();
            buckets(ZRangeParams.zrangeByScoreParams(from, to)).forEach(action);
            from = Math.nextUp(to);
        }
    }

    private List<Instant> buckets(ZRangeParams range) {
        return keyspace.call(redis -> redis.zrange(keyspace.buckets(), range)).stream()
                .map(Instant::parse)
                .sorted()
                .toList();
    }
}
