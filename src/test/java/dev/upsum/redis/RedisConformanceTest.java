package dev.upsum.redis;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.fixtures.ThrowawayServer;
import dev.upsum.store.Backend;
import dev.upsum.store.Faults;
import dev.upsum.store.SteppedConformance;
import dev.upsum.store.Store;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.UnifiedJedis;

@Timeout(120)
class RedisConformanceTest extends SteppedConformance {
    private final ThrowawayServer server = TestRedis.emptied();
    private final UnifiedJedis redis = TestRedis.client(server, faults);

    @AfterEach
    void closeClient() {
        redis.close();
    }

    @Override
    protected Backend newBackend() {
        return new Backend() {
            @Override
            public <K, V> Store<K, V> open(String name, KeyCodec<K> keys, Drainable<K, V> aggregator) {
                return RedisStore.builder(redis, name, keys, aggregator)
                        .rankBy("all", any -> 1)
                        .open();
            }

            @Override
            public void failNextWrite() {
                faults.next(request -> storesRows(request), Faults.LOST_REQUEST);
            }

            @Override
            public void loseNextAnswer() {
                faults.next(request -> storesRows(request), Faults.LOST_ANSWER);
            }
        };
    }

    @Override
    protected boolean storesRows(String script) {
        return script.contains("'stored'");
    }

    @Override
    protected List<String> manyTenants() {
        return IntStream.range(0, 1_500).mapToObj(i -> "tenant " + i).toList();
    }

    @Override
    protected void killAndRestart() {
        TestRedis.killAndRestart(server);
    }

    @Override
    protected Path firstFormat() {
        return Path.of("src/test/resources/dev/upsum/redis-1");
    }

    /** Each line is a command, with tabs between its words. */
    @Override
    protected void load(List<String> dump) {
        try (Jedis admin = TestRedis.admin(server)) {
            for (String line : dump) {
                String[] words = line.split("\t", -1);
                admin.sendCommand(Protocol.Command.valueOf(words[0]), Arrays.copyOfRange(words, 1, words.length));
            }
        }
    }
}
