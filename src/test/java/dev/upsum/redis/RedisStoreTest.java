package dev.upsum.redis;

import static dev.upsum.Kotlin.throwUnchecked;
import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomAggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.Totals;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.fixtures.ThrowawayServer;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Faults;
import dev.upsum.store.StorageException;
import dev.upsum.store.Usage;
import dev.upsum.store.Usage.Account;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClusterClient;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.providers.PooledConnectionProvider;
import redis.clients.jedis.resps.Tuple;

/** What is particular to Redis, as its other clients see it. */
@Timeout(120)
class RedisStoreTest {
    private static final TimeBuckets HOURS = TimeBuckets.hours(ZoneOffset.UTC);

    private final ThrowawayServer server = TestRedis.emptied();
    private final UnifiedJedis redis = TestRedis.client(server);
    private final Jedis admin = TestRedis.admin(server);

    @AfterEach
    void closeClients() {
        redis.close();
        admin.close();
    }

    private static RedisStoreBuilder<Account, Totals> ranked(UnifiedJedis redis, String name) {
        return RedisStore.builder(redis, name, KEYS, tokens()).rankBy("tokens", totals -> totals.get(TOKENS));
    }

    private RedisStoreBuilder<Bucket<String>, Summary> hourly(TimeSeriesAggregator<String> series) {
        return RedisStore.builder(redis, "hits", KeyCodec.bucketed(KeyCodec.strings()), series)
                .rankBy("sum", Summary::sum);
    }

    @Test
    void anyClientCanReadTheRankingsAndTheRows() {
        RedisStore<Account, Totals> store = ranked(redis, "usage")
                .rankBy("big", totals -> totals.get(TOKENS) > 6 ? Double.NEGATIVE_INFINITY : Double.NaN)
                .open();
        store.write(Batch.of(tokens(5, "a", "b", "x|y")));
        store.write(Batch.of(tokens(4, "b", "b", "x|y")));
        assertThat(admin.zrange("upsum:{usage}:rank:big", 0, -1)).containsExactly("b|FREE|0", "x%7Cy|FREE|0");
        store.write(Batch.of(tokens(-3, "x|y")));

        assertThat(admin.zrangeWithScores("upsum:{usage}:rank:tokens", 0, -1))
                .containsExactly(
                        new Tuple("a|FREE|0", 5.0), new Tuple("x%7Cy|FREE|0", 6.0), new Tuple("b|FREE|0", 13.0));
        assertThat(admin.hget("upsum:{usage}:rows", "b|FREE|0")).isEqualTo("count=3 tokens=13");
        assertThat(store.top("tokens", 2))
                .containsExactly(Map.entry(Account.of("b"), 13.0), Map.entry(Account.of("x|y"), 6.0));
        assertThat(store.top("big", 9)).containsExactly(Map.entry(Account.of("b"), Double.NEGATIVE_INFINITY));
        assertThat(store.top("tokens", 0)).isEmpty();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.top("other", 1))
                .withMessageContaining("[tokens, big]");
    }

    @Test
    void sumsAreExactWhereLuasNumbersAreNot() {
        RedisStore<Account, Totals> store = ranked(redis, "usage").open();
        store.write(Batch.of(tokens(Long.MAX_VALUE - 2, "a")));
        store.write(Batch.of(tokens(1, "a")));

        assertThat(store.get(Account.of("a")).get(TOKENS)).isEqualTo(Long.MAX_VALUE - 1);
    }

    @Test
    void aDeleteLeavesTheNameNowhereEvenIfItsInstanceRanksNothingAndTheServerIsFull() {
        ranked(redis, "usage").open().write(Batch.of(tokens(5, "gone", "kept")));
        RedisStore<Account, Totals> unranked =
                RedisStore.builder(redis, "usage", KEYS, tokens()).open();
        admin.configSet("maxmemory", "1");

        assertThat(unranked.select().where("tenant", "gone").delete()).isOne();

        assertThat(admin.zrange("upsum:{usage}:rank:tokens", 0, -1)).containsExactly("kept|FREE|0");
        assertThat(admin.hkeys("upsum:{usage}:rows")).containsExactly("kept|FREE|0");
    }

    @Test
    void aScriptThatFailsHalfWayCountsNothing() {
        RedisStore<Account, Totals> store =
                ranked(redis, "usage").rankBy("second", Totals::count).open();
        Batch<Account, Totals> batch = Batch.of(tokens(5, "a"));
        admin.set("upsum:{usage}:rank:second", "no sorted set");
        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> store.write(batch))
                .withMessageContaining("WRONGTYPE");
        admin.del("upsum:{usage}:rank:second");
        admin.configSet("maxmemory", "1");
        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> store.write(batch))
                .withMessageContaining("OOM");
        admin.configSet("maxmemory", "0");

        store.write(batch);

        assertThat(store.snapshot()).isEqualTo(tokens(5, "a"));
        assertThat(store.top("tokens", 9)).containsExactly(Map.entry(Account.of("a"), 5.0));
    }

    @Test
    void bucketsExpireWithTheirRankingsAndTheLedgerStays() {
        TimeSeriesAggregator<String> hits = Aggregator.builder().buildTimeSeries(HOURS);
        RedisStore<Bucket<String>, Summary> store =
                hourly(hits).expireAfter(Duration.ofHours(2)).open();
        Instant hour = HOURS.startOf(Instant.now());
        hits.at(hour).offer("now", 7);
        hits.at(hour.minus(Duration.ofHours(4))).offer("long ago", 7);
        store.write(Batch.of(hits.drain()));

        assertThat(admin.keys("*").stream().collect(toMap(key -> key, admin::pexpireTime)))
                .isEqualTo(Map.of(
                        "upsum:{hits}:rows:" + hour,
                        hour.plus(Duration.ofHours(3)).toEpochMilli(),
                        "upsum:{hits}:rank:sum:" + hour,
                        hour.plus(Duration.ofHours(3)).toEpochMilli(),
                        "upsum:{hits}:buckets",
                        -1L,
                        "upsum:{hits}:ledger",
                        -1L,
                        "upsum:{hits}:settings",
                        -1L));
        assertThat(admin.zrange("upsum:{hits}:buckets", 0, -1)).containsExactly(hour.toString());
        assertThat(store.top("sum", hour.plusSeconds(5), 9)).containsExactly(Map.entry(new Bucket<>("now", hour), 7.0));
        assertThatIllegalStateException()
                .isThrownBy(() -> ranked(redis, "usage").expireAfter(Duration.ZERO));
    }

    @Test
    void everyBucketIsFoundWhereManyShareASecond() {
        TimeSeriesAggregator<String> hits = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMillis(4)));
        RedisStore<Bucket<String>, Summary> store = hourly(hits).open();
        List<Instant> starts = IntStream.range(-300, 300)
                .mapToObj(i -> Instant.ofEpochMilli(4L * i))
                .toList();
        starts.forEach(start -> hits.at(start).offer("a", 1));
        store.write(Batch.of(hits.drain()));

        assertThat(store.select().series().keySet()).containsExactlyElementsOf(starts);
        assertThat(store.select()
                        .where("key", "a")
                        .between(starts.get(7), starts.get(590))
                        .total()
                        .count())
                .isEqualTo(583);
    }

    @Test
    void anExpiryThatIsAddedLaterReachesOlderBuckets() {
        TimeSeriesAggregator<String> hits = Aggregator.builder().buildTimeSeries(HOURS);
        hits.at(Instant.EPOCH).offer("long ago", 1);
        hourly(hits).open().write(Batch.of(hits.drain()));

        hourly(hits).expireAfter(Duration.ofDays(1)).open().write(Batch.of(hits.drain()));

        assertThat(admin.keys("*")).containsExactlyInAnyOrder("upsum:{hits}:ledger", "upsum:{hits}:settings");
    }

    @Test
    void anExpiryThatIsChangedOrRemovedReachesEveryBucket() {
        TimeSeriesAggregator<String> hits = inThreeBuckets();
        hourly(hits).expireAfter(Duration.ofDays(1)).open().write(Batch.of(hits.drain()));

        for (int days : new int[] {9, 2}) {
            hourly(hits).expireAfter(Duration.ofDays(days)).open().write(Batch.of(hits.drain()));

            assertThat(admin.keys("upsum:{hits}:r*"))
                    .hasSize(6)
                    .allSatisfy(key -> assertThat(admin.pexpireTime(key))
                            .isEqualTo(Instant.parse(key.replaceFirst(".*:(rows|sum):", ""))
                                    .plus(Duration.ofHours(24L * days + 1))
                                    .toEpochMilli()));
        }

        RedisStore<Bucket<String>, Summary> lasting = hourly(hits).open();
        admin.configSet("maxmemory-policy", "volatile-lru");
        assertThatIllegalStateException().isThrownBy(hourly(hits)::open);
        admin.configSet("maxmemory-policy", "noeviction");
        lasting.write(Batch.of(hits.drain()));
        admin.configSet("maxmemory-policy", "volatile-lru");

        assertThat(admin.keys("*").stream().map(admin::pexpireTime)).containsOnly(-1L);
        assertThat(hourly(hits).open().snapshot().size()).isEqualTo(3);
    }

    /** Each script that stores rows or sweeps a bucket answers with one of these words. */
    @ParameterizedTest
    @ValueSource(strings = {"'stored'", "'gone'"})
    void aChangeOfExpiryThatBreaksOffIsUndoneByAnInstanceWithTheOldOne(String step) {
        TimeSeriesAggregator<String> hits = inThreeBuckets();
        RedisStore<Bucket<String>, Summary> lasting = hourly(hits).open();
        Faults faults = new Faults();
        faults.nth(2, script -> script.contains(step), Faults.LOST_ANSWER);
        try (UnifiedJedis failing = TestRedis.client(server, faults)) {
            RedisStore<Bucket<String>, Summary> expiring = expiringInADay(failing, hits);
            assertThatExceptionOfType(StorageException.class).isThrownBy(() -> expiring.write(Batch.of(hits.drain())));
        }

        lasting.write(Batch.of(hits.drain()));

        assertThat(admin.keys("*").stream().map(admin::pexpireTime)).containsOnly(-1L);
    }

    @Test
    void instancesWithTheSameNewExpiryDoNotStopEachOthersChange() {
        TimeSeriesAggregator<String> hits = inThreeBuckets();
        hourly(hits).open().write(Batch.of(hits.drain()));
        Faults faults = new Faults();
        Faults othersFaults = new Faults();
        try (UnifiedJedis own = TestRedis.client(server, faults);
                UnifiedJedis other = TestRedis.client(server, othersFaults)) {
            faults.next(script -> script.contains("'gone'"), send -> {
                othersFaults.next(script -> script.contains("'gone'"), Faults.LOST_REQUEST);
                assertThatExceptionOfType(StorageException.class)
                        .isThrownBy(() -> expiringInADay(other, hits).write(Batch.of(hits.drain())));
                return send.call();
            });
            expiringInADay(own, hits).write(Batch.of(hits.drain()));
        }

        assertThat(admin.keys("upsum:{hits}:r*").stream().map(admin::pexpireTime))
                .hasSize(6)
                .doesNotContain(-1L);
        assertThat(admin.hget("upsum:{hits}:settings", "expiry")).isEqualTo("PT24H");
    }

    private static TimeSeriesAggregator<String> inThreeBuckets() {
        TimeSeriesAggregator<String> hits = Aggregator.builder().buildTimeSeries(HOURS);
        Instant now = Instant.now();
        IntStream.range(0, 3)
                .forEach(back -> hits.at(now.minus(Duration.ofHours(back))).offer("a", 1));
        return hits;
    }

    private static RedisStore<Bucket<String>, Summary> expiringInADay(
            UnifiedJedis redis, TimeSeriesAggregator<String> hits) {
        return RedisStore.builder(redis, "hits", KeyCodec.bucketed(KeyCodec.strings()), hits)
                .expireAfter(Duration.ofDays(1))
                .open();
    }

    @Test
    void aDeleteStartsAgainOnAServerThatLacksItsFirstPages() {
        String[] tenants = IntStream.range(0, 2_000).mapToObj(i -> "t" + i).toArray(String[]::new);
        ranked(redis, "usage").open().write(Batch.of(tokens(1, tenants)));
        Map<String, String> onTheReplica = admin.hgetAll("upsum:{usage}:rows");
        Faults faults = new Faults();
        try (UnifiedJedis failingOver = TestRedis.client(server, faults)) {
            faults.nth(2, script -> script.contains("ZREM"), send -> {
                Object answer = send.call();
                admin.hset("upsum:{usage}:rows", onTheReplica);
                TestRedis.killAndRestart(server);
                assertThatExceptionOfType(JedisConnectionException.class).isThrownBy(failingOver::ping);
                return answer;
            });
            RedisStore<Account, Totals> store = ranked(failingOver, "usage").open();

            assertThat(store.select().where("shard", 0).delete()).isGreaterThanOrEqualTo(2_000);

            assertThat(faults.disarm()).isFalse();
            assertThat(store.snapshot().size()).isZero();
        }
    }

    /** A cluster's client does the same when a slot moves, or a replica takes over. */
    @Test
    void aScanThatCarriesOnInAnotherProcessMissesNoRow() {
        String[] tenants = IntStream.range(0, 3_000).mapToObj(i -> "t" + i).toArray(String[]::new);
        ranked(redis, "usage").open().write(Batch.of(tokens(1, tenants)));
        List<String> found = new ArrayList<>();
        try (UnifiedJedis retrying = new UnifiedJedis(
                new PooledConnectionProvider(TestRedis.addressOf(server), TestRedis.login(server)),
                3,
                Duration.ofSeconds(1))) {
            ranked(retrying, "usage").open().select().forEach((key, totals) -> {
                found.add(key.tenant());
                if (found.size() == 1_500) {
                    TestRedis.killAndRestart(server);
                }
            });
        }

        assertThat(found).hasSameSizeAs(tenants).doesNotHaveDuplicates();
    }

    @Test
    void aScoreThatThrowsHoldsUpNoTotals() {
        RedisStore<Account, Totals> store = ranked(redis, "usage")
                .rankBy("checked", totals -> {
                    throwUnchecked(new IOException());
                    return 0;
                })
                .open();
        store.write(Batch.of(tokens(Long.MAX_VALUE, "huge")));

        store.write(Batch.of(tokens(1, "huge", "small")));

        assertThat(store.select().total().count()).isEqualTo(3);
        assertThat(store.top("tokens", 9)).containsExactly(Map.entry(Account.of("small"), 1.0));
    }

    @Test
    void smallRowsInEarlierBucketsDoNotLetManyLargeOnesGoAtOnce() {
        Faults faults = new Faults();
        CustomTimeSeries<Integer, CharSequence, String> texts =
                Aggregator.builder().buildTimeSeries(HOURS, Aggregates.joining("", 1_000_000));
        IntStream.range(0, 600).forEach(key -> texts.offer(key, "x", Instant.EPOCH));
        IntStream.range(0, 40).forEach(key -> texts.offer(key, "x".repeat(200_000), Instant.EPOCH.plusSeconds(3_600)));
        try (UnifiedJedis watched = TestRedis.client(server, faults)) {
            RedisStore<Bucket<Integer>, String> store = RedisStore.builder(
                            watched, "texts", KeyCodec.bucketed(KeyCodec.ints()), texts)
                    .open();

            faults.nth(30, script -> script.contains("'stored'"), Callable::call);
            store.write(Batch.of(texts.drain()));
            assertThat(faults.disarm()).as("fewer than 30 steps").isFalse();

            faults.nth(12, script -> script.contains("HSCAN"), Callable::call);
            assertThat(store.snapshot().size()).isEqualTo(640);
            assertThat(faults.disarm()).as("fewer than 12 pages").isFalse();
        }
    }

    @Test
    void largeRowsGoOneAtATime() {
        Faults faults = new Faults();
        CustomAggregator<Integer, CharSequence, String> texts =
                Aggregator.builder().buildCustom(Aggregates.joining("", 1_000_000));
        IntStream.range(0, 8).forEach(key -> texts.offer(key, "x".repeat(200_000)));
        try (UnifiedJedis watched = TestRedis.client(server, faults)) {
            faults.nth(8, script -> script.contains("'stored'"), Callable::call);
            RedisStore.builder(watched, "texts", KeyCodec.ints(), texts).open().write(Batch.of(texts.drain()));
        }

        assertThat(faults.disarm()).as("fewer than eight steps").isFalse();
    }

    @Test
    void aServerThatMayEvictIsRefusedAtTheStartAndLater() {
        RedisStore<Account, Totals> store = ranked(redis, "usage").open();
        admin.configSet("maxmemory-policy", "allkeys-lru");
        assertThatIllegalStateException()
                .isThrownBy(ranked(redis, "other")::open)
                .withMessageContaining("allkeys-lru");
        assertThatIllegalStateException().isThrownBy(() -> store.write(Batch.of(tokens(1, "a"))));
        assertThat(admin.keys("*")).containsExactly("upsum:{usage}:settings");

        // Such a server evicts only what expires.
        admin.configSet("maxmemory-policy", "volatile-lru");
        store.write(Batch.of(tokens(1, "a")));
        assertThatIllegalStateException()
                .isThrownBy(hourly(Aggregator.builder().buildTimeSeries(HOURS)).expireAfter(Duration.ZERO)::open);
    }

    @Test
    void theLedgerHasOneShortEntryForAWriterAndNoScriptHasManyRows() {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        admin.configSet(Map.of("slowlog-log-slower-than", "0", "slowlog-max-len", "10000"));
        admin.slowlogReset();
        try (Flusher<Account, Totals> flusher =
                Usage.manual(usage, ranked(redis, "usage").open()).start()) {
            for (int flush = 0; flush < 3; flush++) {
                IntStream.range(0, 5_000).forEach(i -> usage.offer(Account.of("t" + i), 1L));
                flusher.flush();
            }
        }

        assertThat(admin.hvals("upsum:{usage}:ledger")).containsExactly("1-3");
        assertThat(admin.slowlogGet(10_000).stream()
                        .filter(entry -> entry.getArgs().get(0).equals("ZADD")))
                .hasSizeBetween(30, 60);
        admin.configSet("slowlog-log-slower-than", "10000");
    }

    @Test
    void aLazyStoreChecksOnceItsServerIsUp() throws IOException {
        try (ThrowawayServer own = TestRedis.start("maxmemory-policy allkeys-random");
                UnifiedJedis client = TestRedis.client(own)) {
            own.crash();
            RedisStore<Account, Totals> store =
                    ranked(client, "usage").openLazily().open();
            assertThatExceptionOfType(StorageException.class)
                    .isThrownBy(store::snapshot)
                    .withMessageNotContaining(own.password);
            own.start();

            assertThatIllegalStateException().isThrownBy(store::snapshot);
        }
    }

    @Test
    void storesOfAnyNameWorkOnACluster() throws Exception {
        List<ThrowawayServer> nodes = new ArrayList<>();
        try {
            formCluster(nodes);
            try (UnifiedJedis cluster = RedisClusterClient.builder()
                    .nodes(Set.of(TestRedis.addressOf(nodes.get(0))))
                    .clientConfig(TestRedis.login(server))
                    .build()) {
                for (String name : Usage.ODD_TEXT.subList(1, Usage.ODD_TEXT.size())) {
                    RedisStore<Account, Totals> store = ranked(cluster, "}" + name)
                            .rankBy(name, Totals::count)
                            .open();
                    store.write(Batch.of(tokens(5, "a", name, "a")));

                    assertThat(store.top(name, 1)).containsExactly(Map.entry(Account.of("a"), 2.0));
                    assertThat(store.select().where("tenant", "a").delete()).isOne();
                    assertThat(store.snapshot()).isEqualTo(tokens(5, name));
                }
            }
            for (ThrowawayServer node : nodes) {
                try (Jedis own = TestRedis.admin(node)) {
                    assertThat(own.dbSize()).isPositive();
                }
            }
        } finally {
            nodes.forEach(ThrowawayServer::close);
        }
    }

    private static void formCluster(List<ThrowawayServer> nodes) throws Exception {
        for (int half = 0; half < 2; half++) {
            int bus = ThrowawayPostgres.freePort();
            nodes.add(TestRedis.start("cluster-enabled yes", "cluster-port " + bus));
            try (Jedis own = TestRedis.admin(nodes.get(half));
                    Jedis first = TestRedis.admin(nodes.get(0))) {
                own.clusterAddSlotsRange(8_192 * half, 8_192 * half + 8_191);
                if (half > 0) {
                    first.sendCommand(
                            () -> "CLUSTER".getBytes(UTF_8), "MEET", "127.0.0.1", "" + nodes.get(half).port, "" + bus);
                }
            }
        }
        for (ThrowawayServer node : nodes) {
            try (Jedis own = TestRedis.admin(node)) {
                while (!own.clusterInfo().contains("cluster_state:ok")) {
                    Thread.sleep(20);
                }
            }
        }
    }
}
