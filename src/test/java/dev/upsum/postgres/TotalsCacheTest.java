package dev.upsum.postgres;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomAggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.KeyCodec;
import dev.upsum.MeasureSet;
import dev.upsum.SnapshotCodec;
import dev.upsum.TimeBuckets;
import dev.upsum.Together;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.FlusherBuilder;
import dev.upsum.flush.LiveTotal;
import dev.upsum.flush.Sink;
import dev.upsum.store.Usage;
import dev.upsum.store.Usage.Account;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class TotalsCacheTest {
    private static final Duration SOON = Duration.ofMillis(5);
    private static final Duration NEVER = Duration.ofDays(1);
    private static final Account ACME = Account.of("acme");

    private final TestDatabase database = TestDatabase.plain();
    private final HikariDataSource pool = database.pool();
    private final Commits commits = new Commits(pool);
    private final Outages outages = new Outages(commits.dataSource);
    private final CustomAggregator<Account, Long, Totals> usage = tokens();
    private final PostgresTable<Account, Totals> store = open(outages.dataSource, "t");
    private final PostgresTable<Account, Totals> otherInstance = open(pool, "t");

    private static PostgresTable<Account, Totals> open(DataSource dataSource, String name) {
        return PostgresStore.builder(dataSource, name, KEYS).createTable().openFor(tokens());
    }

    @AfterEach
    void closePool() {
        pool.close();
    }

    private static Optional<Long> tokensOf(TotalsCache<Account, Totals> cache, Account key) {
        return cache.get(key).map(totals -> totals.get(TOKENS));
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }

    @Test
    void aKeyIsUnknownUntilItIsLoadedInTheBackground() throws Exception {
        List<Account> keys = List.of(
                ACME,
                Account.of("b"),
                Account.of("a\0"),
                Account.of("b\0"),
                new Account(null, null, 0),
                Account.of("new"));
        keys.subList(0, 5).forEach(key -> usage.offer(key, 7L));
        otherInstance.write(Batch.of(usage.drain()));
        outages.callers.clear();
        outages.down = true;
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start();
                TotalsCache<Account, Totals> cache =
                        TotalsCache.builder(store, flusher).refreshEvery(NEVER).start()) {
            usage.offer(ACME, 1L);
            assertThat(keys).allMatch(key -> cache.get(key).isEmpty());
            outages.down = false;
            await(() -> cache.size() == keys.size());

            assertThat(keys.stream().map(key -> tokensOf(cache, key).orElseThrow()))
                    .containsExactly(8L, 7L, 7L, 7L, 7L, 0L);
            assertThat(outages.callers).doesNotContain(Thread.currentThread());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void ownEventsCountOnceThroughFlushesRefreshesAndLostAnswers(boolean closedBucketsOnly) throws Exception {
        CustomTimeSeries<Account, Long, Totals> series =
                Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofMillis(100)), Aggregates.allOf(TOKENS));
        PostgresTable<Bucket<Account>, Totals> table = PostgresStore.builder(
                        commits.dataSource, "series", KeyCodec.bucketed(KEYS))
                .createTable()
                .openFor(series);
        Instant soon = series.buckets().orElseThrow().endOf(Instant.now());
        AtomicInteger writes = new AtomicInteger();
        commits.commit = real -> {
            int turn = writes.incrementAndGet() % 4;
            if (turn != 0) {
                real.commit();
            }
            if (turn < 2) {
                throw new SQLException("the commit or its answer was lost", "08006");
            }
        };
        FlusherBuilder<Bucket<Account>, Totals> builder =
                Flusher.builder(series, table).every(SOON).backoff(SOON, SOON);
        try (Flusher<Bucket<Account>, Totals> flusher =
                        (closedBucketsOnly ? builder.onlyClosedBuckets(Duration.ZERO) : builder).start();
                TotalsCache<Bucket<Account>, Totals> cache =
                        TotalsCache.builder(table, flusher).refreshEvery(SOON).start()) {
            Together.run(2, thread -> {
                Bucket<Account> key = new Bucket<>(Account.of("t" + thread), soon);
                cache.load(List.of(key));
                for (long offered = 1; writes.get() < 60; offered++) {
                    series.offer(key.key(), 1L, soon);
                    assertThat(cache.get(key).orElseThrow().get(TOKENS)).isEqualTo(offered);
                    if (offered % 5_000 == 0) {
                        assertThat(table.storedPlusLocal(key, flusher).get(TOKENS))
                                .isEqualTo(offered);
                    }
                }
            });
        }
    }

    @Test
    void itAnswersThroughAnOutageAndTellsItsAge() throws Exception {
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start();
                TotalsCache<Account, Totals> cache =
                        TotalsCache.builder(store, flusher).refreshEvery(SOON).start()) {
            cache.load(List.of(ACME));
            outages.down = true;
            await(() -> cache.lastFailure().isPresent());
            long failedAt = System.nanoTime();
            otherInstance.write(Batch.of(tokens(100, "acme")));
            usage.offer(ACME, 1L);
            assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
            usage.offer(ACME, 10L);

            assertThat(tokensOf(cache, ACME)).contains(11L);
            assertThat(Duration.ofNanos(System.nanoTime() - failedAt)).isLessThan(cache.age());

            outages.down = false;
            await(() -> cache.lastFailure().isEmpty());
            assertThat(tokensOf(cache, ACME)).contains(111L);
            assertThat(cache.age()).isLessThan(Duration.ofNanos(System.nanoTime() - failedAt));
        }
    }

    @Test
    void aReplayThatWasStoredAlreadyCountsOnce(@TempDir Path spool) {
        SnapshotCodec<Account, Totals> codec = SnapshotCodec.of(KEYS, Aggregates.allOf(TOKENS));
        Sink<Account, Totals> losesAnswers = batch -> {
            store.write(batch);
            throw new IOException("the answer was lost");
        };
        for (long run = 1; run <= 3; run++) {
            try (Flusher<Account, Totals> flusher = Usage.manual(usage, losesAnswers)
                            .closeWithin(SOON)
                            .spoolTo(spool, codec)
                            .start();
                    TotalsCache<Account, Totals> cache =
                            TotalsCache.builder(store, flusher).start()) {
                usage.offer(ACME, 1L);
                assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
                cache.load(List.of(ACME));

                assertThat(tokensOf(cache, ACME)).contains(run);
            }
        }
    }

    @Test
    void theKeyThatWasAskedForLongestAgoMakesRoom() {
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start();
                TotalsCache<Account, Totals> cache =
                        TotalsCache.builder(store, flusher).maxKeys(3).start()) {
            cache.load(List.of(ACME));
            for (int i = 0; i < 9; i++) {
                cache.load(List.of(Account.of("passing" + i)));
                assertThat(cache.get(ACME)).isPresent();
            }

            assertThat(cache.size()).isEqualTo(3);
            assertThatIllegalArgumentException()
                    .isThrownBy(() ->
                            cache.load(tokens(1, "a", "b", "c", "d").asMap().keySet()));
        }
    }

    @Test
    void aDiscardedKeyIsForgottenAndAnUnreadableOneHoldsUpNoOther() throws Exception {
        Account broken = Account.of("broken");
        Account gone = Account.of("gone");
        store.write(Batch.of(tokens(1, "acme", "broken", "gone")));
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start();
                TotalsCache<Account, Totals> cache =
                        TotalsCache.builder(store, flusher).refreshEvery(SOON).start()) {
            cache.load(List.of(ACME, broken, gone));
            flusher.discard(gone::equals);
            database.execute("UPDATE t SET tokens = CASE tenant WHEN 'broken' THEN 0.5 ELSE 2 END");

            await(() -> cache.lastFailure()
                    .filter(failure -> failure.getMessage().contains("0.5"))
                    .isPresent());
            await(() -> cache.size() == 1);

            assertThat(tokensOf(cache, ACME)).contains(2L);
            assertThat(cache.get(broken)).isEmpty();
        }
    }

    @Test
    void theWrongFlusherAndCallsAfterClosingAreRefused() {
        Flusher<Account, Totals> flusher = Usage.manual(usage, store).start();
        TotalsCache<Account, Totals> cache = TotalsCache.builder(store, flusher).start();
        cache.load(List.of(ACME));

        assertThatIllegalArgumentException()
                .isThrownBy(TotalsCache.builder(open(pool, "other"), flusher)::start)
                .withMessageContaining("another table");
        flusher.close();
        assertThat(cache.get(ACME)).isEmpty();
        cache.close();
        assertThatIllegalStateException().isThrownBy(() -> cache.get(ACME));
    }

    @Test
    void aTimeThatStartsNoBucketIsRefused() {
        CustomTimeSeries<Account, Long, Totals> series =
                Aggregator.builder().buildTimeSeries(Usage.HOURS, Aggregates.allOf(TOKENS));
        PostgresTable<Bucket<Account>, Totals> table = PostgresStore.builder(pool, "series", KeyCodec.bucketed(KEYS))
                .createTable()
                .openFor(series);
        Bucket<Account> key = new Bucket<>(ACME, Usage.hour(0).plusSeconds(1));
        try (Flusher<Bucket<Account>, Totals> flusher =
                        Usage.manual(series, table).start();
                TotalsCache<Bucket<Account>, Totals> cache =
                        TotalsCache.builder(table, flusher).start()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> cache.get(key))
                    .withMessageContaining("pass " + Usage.hour(0));
            assertThatIllegalArgumentException().isThrownBy(() -> cache.load(List.of(key)));
            assertThatIllegalArgumentException().isThrownBy(() -> table.storedPlusLocal(key, flusher));
        }
    }

    @Test
    void aKeyWhoseStatesRefuseToCombineHoldsUpNoOther() throws Exception {
        CustomAggregator<String, String, List<String>> lists =
                Aggregator.builder().buildCustom(Aggregates.list(1, MeasureSet.STRINGS));
        PostgresTable<String, List<String>> table = PostgresStore.builder(pool, "lists", KeyCodec.strings())
                .createTable()
                .openFor(lists);
        try (Flusher<String, List<String>> flusher = Usage.manual(lists, table).start();
                TotalsCache<String, List<String>> cache =
                        TotalsCache.builder(table, flusher).start()) {
            lists.offer("full", "first");
            flusher.flush();
            lists.offer("full", "second");
            assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);

            await(() -> cache.get("full").isEmpty() && cache.lastFailure().isPresent());
            await(() -> cache.get("other").isPresent());

            flusher.discard("full"::equals);
        }
    }

    @Test
    void aLoaderThatHangsHoldsNoBatchAndIsReplaced() throws Exception {
        List<WeakReference<Object>> sent = new CopyOnWriteArrayList<>();
        Sink<Account, Totals> noting = batch -> {
            sent.add(new WeakReference<>(batch));
            otherInstance.write(batch);
        };
        Semaphore never = new Semaphore(0);
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, noting).start();
                TotalsCache<Account, Totals> cache =
                        TotalsCache.builder(store, flusher).refreshEvery(NEVER).start(Duration.ofSeconds(1))) {
            cache.load(List.of(ACME));
            outages.nextWaitsFor.set(never);
            await(() -> cache.get(Account.of("b")).isEmpty() && never.hasQueuedThreads());
            usage.offer(ACME, 1L);
            flusher.flush();

            await(() -> cache.size() == 2);
            System.gc();

            assertThat(never.hasQueuedThreads()).isTrue();
            assertThat(sent).singleElement().matches(batch -> batch.refersTo(null));
            assertThat(tokensOf(cache, ACME)).contains(1L);
        } finally {
            never.release();
        }
    }

    @Test
    void aSlowQueryReplacesNoLaterOneAndCountsTowardsTheAge() {
        CachedKeys<Account, Totals> keys = new CachedKeys<>(9);
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            LiveTotals<Account, Totals> totals = new LiveTotals<>(store, flusher);
            long slowBegan = System.nanoTime();
            Map<Account, LiveTotal<Account, Totals>> slow = totals.load(List.of(ACME, Account.of("b")));
            otherInstance.write(Batch.of(tokens(99, "acme")));
            long laterBegan = System.nanoTime();
            keys.put(totals.load(List.of(ACME)), laterBegan, true);
            keys.noteRefresh(laterBegan);

            keys.put(slow, slowBegan, true);

            assertThat(keys.get(ACME).orElseThrow().get(TOKENS)).isEqualTo(99);
            assertThat(keys.readSince()).isEqualTo(slowBegan);
        }
    }
}
