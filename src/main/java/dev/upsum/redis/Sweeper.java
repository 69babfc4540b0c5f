package dev.upsum.redis;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Gives all buckets the expiry of the last writer, and takes those that the server has dropped off the list. Thread-safe. */
record Sweeper(Keyspace keyspace, Settings settings, Expiry expiry) {
    /** Answers with something if the bucket is gone. It does nothing once another instance has changed the setting. */
    private static final String APPLY = """
            local field, setting, bucket, expiry = unpack(ARGV)
            if redis.call('HGET', KEYS[1], field) ~= setting then return {} end
            for k = 3, #KEYS do
              if expiry == '' then redis.call('PERSIST', KEYS[k]) else redis.call('PEXPIREAT', KEYS[k], expiry) end
            end
            if redis.call('EXISTS', KEYS[3]) == 1 then return {} end
            redis.call('ZREM', KEYS[2], bucket)
            return {'gone'}
            """;

    /** It joins a change to the same expiry, or instances would keep stopping each other's. */
    private static final String BEGIN = """
            local field, prefix, id = unpack(ARGV)
            if string.sub(redis.call('HGET', KEYS[1], field) or '', 1, #prefix) ~= prefix then
              redis.call('HSET', KEYS[1], field, prefix .. id)
            end
            return {redis.call('HGET', KEYS[1], field)}
            """;

    private static final String RECORD = """
            local field, before, after = unpack(ARGV)
            if redis.call('HGET', KEYS[1], field) ~= before then return {} end
            if after == '' then redis.call('HDEL', KEYS[1], field) else redis.call('HSET', KEYS[1], field, after) end
            return {}
            """;

    void sweep() {
        String stored =
                keyspace.call(redis -> requireNonNullElse(redis.hget(keyspace.settings(), Settings.EXPIRY), ""));
        if (!stored.equals(expiry.setting())) {
            applyToAll();
        } else if (expiry.isSet()) {
            List<String> rankings = settings.storedRankings();
            BucketList buckets = new BucketList(keyspace);
            boolean wasGone;
            do {
                wasGone = buckets.oldest()
                        .filter(bucket -> apply(stored, bucket, rankings))
                        .isPresent();
            } while (wasGone);
        }
    }

    /** Meanwhile the setting is one that no instance has. So if this breaks off, the next writer starts again. */
    private void applyToAll() {
        List<String> arguments = List.of(
                Settings.EXPIRY, expiry.setting() + "#", UUID.randomUUID().toString());
        String changing =
                keyspace.run(BEGIN, List.of(keyspace.settings()), arguments).get(0);
        List<String> rankings = settings.storedRankings();
        new BucketList(keyspace)
                .forEach(-Double.MAX_VALUE, Double.MAX_VALUE, bucket -> apply(changing, bucket, rankings));
        keyspace.run(RECORD, List.of(keyspace.settings()), List.of(Settings.EXPIRY, changing, expiry.setting()));
    }

    private boolean apply(String setting, Instant bucket, List<String> rankings) {
        List<String> keys = new ArrayList<>(List.of(keyspace.settings(), keyspace.buckets(), keyspace.rows(bucket)));
        rankings.forEach(name -> keys.add(keyspace.ranking(name, bucket)));
        return !keyspace.run(APPLY, keys, List.of(Settings.EXPIRY, setting, bucket.toString(), expiry.of(bucket)))
                .isEmpty();
    }
}
