package dev.upsum.redis;

import dev.upsum.store.StorageException;
import dev.upsum.store.internal.Percent;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisException;

/** The Redis keys of one store, and the way to them. They share a hash tag, so a script can use them all on a cluster. */
final class Keyspace {
    private final UnifiedJedis redis;
    private final String prefix;

    Keyspace(UnifiedJedis redis, String name) {
        this.redis = redis;
        this.prefix = "upsum:{" + Percent.escape(name, "{}") + "}:";
    }

    String settings() {
        return prefix + "settings";
    }

    String ledger() {
        return prefix + "ledger";
    }

    String buckets() {
        return prefix + "buckets";
    }

    String rows(@Nullable Instant bucket) {
        return prefix + "rows" + suffix(bucket);
    }

    String ranking(String name, @Nullable Instant bucket) {
        return prefix + "rank:" + Percent.escape(name, ":") + suffix(bucket);
    }

    private static String suffix(@Nullable Instant bucket) {
        return bucket == null ? "" : ":" + bucket;
    }

    <T> T call(Function<UnifiedJedis, T> command) {
        try {
            return command.apply(redis);
        } catch (JedisException e) {
            throw new StorageException(this + " failed: " + e.getMessage(), e);
        }
    }

    /** Each script answers with a list of strings. The server keeps it compiled, and its text is small beside its arguments. */
    @SuppressWarnings("unchecked")
    List<String> run(String script, List<String> keys, List<String> arguments) {
        Object answer = call(server -> server.eval(script, keys, arguments));
        return answer instanceof List<?> strings ? (List<String>) strings : List.of();
    }

    @Override
    public String toString() {
        return "the Redis store " + prefix + "*";
    }
}
