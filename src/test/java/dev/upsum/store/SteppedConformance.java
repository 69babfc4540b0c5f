package dev.upsum.store;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomAggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.KeyCodec;
import dev.upsum.MeasureSet;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.Together;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Usage.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a store that writes a batch in several steps must pass as well. */
public abstract class SteppedConformance extends StoreConformance {
    protected final Faults faults = new Faults();

    /** Whether this is the text of a request that stores rows. */
    protected abstract boolean storesRows(String request);

    /** So many tenants that a batch of them takes at least three steps. */
    protected abstract List<String> manyTenants();

    /** Kills the server, and starts it again on its files. */
    protected abstract void killAndRestart() throws Exception;

    /** The directory of a store's dump, and of the spool of a flusher that stored one batch and a part of the next. */
    protected abstract Path firstFormat();

    protected abstract void load(List<String> dump);

    /** One that soon gives up waiting for a request that was lost. */
    protected Store<Account, Totals> openImpatiently() {
        return backend().open("usage", KEYS, tokens());
    }

    private static Map<String, Long> tokensIn(Store<Account, Totals> store) {
        Map<String, Long> found = new HashMap<>();
        store.select().forEach((key, totals) -> found.put(key.tenant(), totals.get(TOKENS)));
        return found;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDiscardShiftsNothingInABatchThatIsHalfStored(boolean arrived) {
        List<String> tenants = manyTenants();
        Set<String> gone = IntStream.range(0, tenants.size() / 2)
                .mapToObj(i -> tenants.get(2 * i))
                .collect(toSet());
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<Account, Totals> store = backend().open("usage", KEYS, usage);
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            tenants.forEach(tenant -> usage.offer(Account.of(tenant), 1L));
            flusher.flush();
            tenants.forEach(tenant -> usage.offer(Account.of(tenant), 10L));
            faults.nth(2, this::storesRows, arrived ? Faults.LOST_ANSWER : Faults.LOST_REQUEST);
            assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
            Map<String, Long> half = tokensIn(store);
            assertThat(new HashSet<>(half.values())).containsExactlyInAnyOrder(1L, 11L);

            flusher.discard(key -> gone.contains(key.tenant()));
            flusher.flush();

            Map<String, Long> expected =
                    tenants.stream().collect(toMap(own -> own, own -> gone.contains(own) ? half.get(own) : 11L));
            assertThat(tokensIn(store)).isEqualTo(expected);
        }
    }

    @Test
    void aStateThatRefusesToMergeNamesItsKeyAndADiscardLetsTheRestThrough() {
        CustomAggregator<String, String, List<String>> trails =
                Aggregator.builder().buildCustom(Aggregates.list(2, MeasureSet.STRINGS));
        Store<String, List<String>> store = backend().open("trails", KeyCodec.strings(), trails);
        try (Flusher<String, List<String>> flusher = Usage.manual(trails, store).start()) {
            List.of("a", "b").forEach(step -> trails.offer("crowded", step));
            flusher.flush();
            List.of("crowded", "other").forEach(key -> trails.offer(key, "c"));

            assertThatExceptionOfType(FlushException.class)
                    .isThrownBy(flusher::flush)
                    .withStackTraceContaining("the key crowded");
            flusher.discard("crowded"::equals);
        }

        assertThat(store.snapshot().asMap()).isEqualTo(Map.of("crowded", List.of("a", "b"), "other", List.of("c")));
    }

    /** If this fails, mend the code and not the files. */
    @Test
    void theFirstFormatOpensWholeAndItsUnfinishedBatchCountsOnce(@TempDir Path spool) throws IOException {
        load(Files.readAllLines(firstFormat().resolve("dump.txt")));
        try (Stream<Path> files = Files.list(firstFormat().resolve("spool"))) {
            for (Path file : files.toList()) {
                Files.copy(file, spool.resolve(file.getFileName()));
            }
        }
        CustomTimeSeries<Account, Long, Totals> usage = StoredMeasures.offered();
        Snapshot<Bucket<Account>, Totals> once = usage.snapshot();
        Store<Bucket<Account>, Totals> store = backend().open("usage", StoredMeasures.KEYS, usage);

        Usage.manual(usage, store)
                .spoolTo(spool, SnapshotCodec.of(StoredMeasures.KEYS, StoredMeasures.everyKind()))
                .start()
                .close();

        assertThat(store.snapshot()).isEqualTo(once.combine(once).combine(once));
    }

    @Test
    void aRequestThatArrivesAfterADeleteBringsNothingBack() throws Exception {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<Account, Totals> store = openImpatiently();
        store.write(Batch.of(tokens(1, "gone")));
        AtomicReference<Callable<Object>> late = new AtomicReference<>();
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            // A tenant with no row yet, so that the late request finds what it read.
            usage.merge(tokens(10, "new", "kept"));
            faults.next(this::storesRows, send -> {
                late.set(send);
                throw new IOException("the request is held up");
            });
            assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
            flusher.discard(key -> key.tenant().equals("new"));
            assertThat(store.select().where("tenant", "new").delete()).isZero();
            late.get().call();
        }

        assertThat(tokensIn(store)).isEqualTo(Map.of("gone", 1L, "kept", 10L));
    }

    @Test
    void aRequestThatArrivesAfterLaterBatchesUndoesNothing() throws Exception {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<Account, Totals> store = backend().open("usage", KEYS, usage);
        AtomicReference<Callable<Object>> late = new AtomicReference<>();
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            usage.merge(tokens(1, "a"));
            faults.next(this::storesRows, send -> {
                late.set(send);
                throw new IOException("the request is held up");
            });
            assertThatExceptionOfType(FlushException.class).isThrownBy(flusher::flush);
            usage.merge(tokens(10, "a"));
            flusher.flush();
            late.get().call();
            usage.merge(tokens(100, "a"));
        }

        assertThat(tokensIn(store)).isEqualTo(Map.of("a", 111L));
    }

    @Test
    void aWriterThatHasReadARowDoesNotPutItBackAfterADelete() {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<Account, Totals> store = backend().open("usage", KEYS, usage);
        Store<Account, Totals> other = backend().open("usage", KEYS, usage);
        AtomicReference<CompletableFuture<Long>> deleted = new AtomicReference<>();
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            usage.merge(tokens(1_000, "a"));
            flusher.flush();
            usage.merge(tokens(10, "a"));
            faults.next(this::storesRows, send -> {
                deleted.set(CompletableFuture.supplyAsync(other.select().where("tenant", "a")::delete));
                // The delete may finish meanwhile, or wait for this write.
                deleted.get()
                        .copy()
                        .completeOnTimeout(0L, 500, TimeUnit.MILLISECONDS)
                        .join();
                return send.call();
            });
            flusher.flush();
            assertThat(deleted.get().join()).isOne();
            usage.merge(tokens(1, "a"));
        }

        assertThat(tokensIn(store).get("a")).isIn(1L, 11L);
    }

    @Test
    void threadsThatWriteOneWritersBatchesAtOnceLoseNothing() throws Exception {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        List<Batch<Account, Totals>> batches = new ArrayList<>();
        try (Flusher<Account, Totals> flusher =
                Usage.<Account, Totals>manual(usage, batches::add).start()) {
            for (int bit = 0; bit < 9; bit++) {
                usage.merge(tokens(1L << bit, "a", "b"));
                flusher.flush();
            }
        }

        Together.run(3, twin -> {
            Store<Account, Totals> store = backend().open("usage", KEYS, tokens());
            IntStream.range(0, 6).forEach(i -> store.write(batches.get((3 * twin + i) % 9)));
        });

        assertThat(tokensIn(backend().open("usage", KEYS, tokens()))).isEqualTo(Map.of("a", 511L, "b", 511L));
    }

    @Test
    void summariesAndMeasuresAreExactThroughKillsOfTheServer() throws Exception {
        List<String> tenants = manyTenants();
        Aggregator<String> values = Aggregator.builder().quantiles().build();
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<String, Summary> summaries = backend().open("values", KeyCodec.strings(), values);
        Store<Account, Totals> measures = backend().open("usage", KEYS, usage);
        Random random = new Random(4);
        int rounds = Integer.getInteger("store.kills", 2);
        Duration soon = Duration.ofMillis(20);

        try (Flusher<String, Summary> first =
                        Flusher.builder(values, summaries).backoff(soon, soon).start();
                Flusher<Account, Totals> second =
                        Flusher.builder(usage, measures).backoff(soon, soon).start()) {
            for (long round = 1; round <= rounds; round++) {
                for (String tenant : tenants) {
                    values.offer(tenant, round);
                    usage.offer(Account.of(tenant), round);
                }
                CompletableFuture<Object> underWay = new CompletableFuture<>();
                faults.nth(2 + random.nextInt(3), this::storesRows, send -> {
                    underWay.complete(null);
                    return send.call();
                });
                List<CompletableFuture<Void>> flushes = Stream.of(first, second)
                        .map(SteppedConformance::flushAtLast)
                        .toList();
                underWay.join();
                LockSupport.parkNanos(random.nextInt(3_000_000));
                killAndRestart();
                flushes.forEach(CompletableFuture::join);
            }
        }

        long sum = rounds * (rounds + 1L) / 2;
        assertThat(tokensIn(measures)).isEqualTo(tenants.stream().collect(toMap(own -> own, own -> sum)));
        assertThat(summaries.snapshot().asMap().values().stream()
                        .map(own -> List.of(own.count(), own.sumAsLong(), own.countAtMost(rounds))))
                .hasSameSizeAs(tenants)
                .containsOnly(List.of((long) rounds, sum, (long) rounds));
    }

    private static CompletableFuture<Void> flushAtLast(Flusher<?, ?> flusher) {
        return CompletableFuture.runAsync(
                () -> {
                    while (true) {
                        try {
                            flusher.flush();
                            return;
                        } catch (FlushException down) {
                            LockSupport.parkNanos(20_000_000);
                        }
                    }
                },
                task -> new Thread(task).start());
    }
}
