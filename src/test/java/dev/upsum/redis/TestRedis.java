package dev.upsum.redis;

import static dev.upsum.Prerequisites.require;

import dev.upsum.fixtures.ThrowawayServer;
import dev.upsum.store.Faults;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.exceptions.JedisException;
import redis.clients.jedis.providers.PooledConnectionProvider;

/** Servers and clients for tests. */
final class TestRedis {
    private static ThrowawayServer shared;

    private TestRedis() {}

    static ThrowawayServer start(String... settings) {
        require(ThrowawayServer.redisProgram().isPresent(), ThrowawayServer.NO_REDIS);
        try {
            return ThrowawayServer.redis(settings);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One that tests share, emptied. It writes each change to its file before it answers. */
    static synchronized ThrowawayServer emptied() {
        shared = shared == null ? start("appendonly yes", "appendfsync no") : shared;
        try (Jedis admin = admin(shared)) {
            admin.flushAll();
            admin.configSet(Map.of("maxmemory-policy", "noeviction", "maxmemory", "0"));
        }
        return shared;
    }

    static void killAndRestart(ThrowawayServer server) {
        server.crash();
        try {
            server.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        while (true) {
            try (Jedis admin = admin(server)) {
                admin.dbSize();
                return;
            } catch (JedisException loading) {
                LockSupport.parkNanos(10_000_000);
            }
        }
    }

    static HostAndPort addressOf(ThrowawayServer server) {
        return new HostAndPort("127.0.0.1", server.port);
    }

    static JedisClientConfig login(ThrowawayServer server) {
        return DefaultJedisClientConfig.builder()
                .password(server.password)
                .timeoutMillis(20_000)
                .build();
    }

    static Jedis admin(ThrowawayServer server) {
        return new Jedis(addressOf(server), login(server));
    }

    static RedisClient client(ThrowawayServer server) {
        return RedisClient.builder()
                .hostAndPort(addressOf(server))
                .clientConfig(login(server))
                .build();
    }

    /** Its scripts pass through the faults. */
    static UnifiedJedis client(ThrowawayServer server, Faults faults) {
        return new UnifiedJedis(new PooledConnectionProvider(addressOf(server), login(server)), null) {
            @Override
            public Object eval(String script, List<String> keys, List<String> arguments) {
                try {
                    return faults.pass(script, () -> super.eval(script, keys, arguments));
                } catch (JedisException e) {
                    throw e;
                } catch (Exception e) {
                    throw new JedisConnectionException(e);
                }
            }
        };
    }
}
