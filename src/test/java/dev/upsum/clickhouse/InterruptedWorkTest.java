package dev.upsum.clickhouse;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Faults;
import dev.upsum.store.StorageException;
import dev.upsum.store.Store;
import dev.upsum.store.Usage;
import dev.upsum.store.Usage.Account;
import java.io.IOException;
import java.math.BigDecimal;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.SocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Deletes and openings that break off or race, and rows that are hard to write again. */
@Timeout(120)
class InterruptedWorkTest {
    private final TestClickHouse clickHouse = new TestClickHouse();
    private final Faults faults = new Faults();
    private final URI front = clickHouse.behind(faults);

    @AfterEach
    void dropDatabase() {
        clickHouse.close();
    }

    @SafeVarargs
    @SuppressWarnings("varargs")
    private static CustomAggregator<Account, Long, Totals> measuring(Measure<Long, ?>... measures) {
        return Aggregator.builder().buildCustom(Aggregates.allOf(List.of(measures)));
    }

    private ClickHouseStoreBuilder<Account> behindFaults() {
        return clickHouse.builder(front, "usage", KEYS).createTable();
    }

    /** Version 18.16 runs as much of a plain request as has arrived, and a proxy may unpack ours. */
    @Test
    void noBeginningOfADeleteIsAStatement() {
        Store<Account, Totals> store = behindFaults().openFor(tokens());
        store.write(Batch.of(tokens(1, "a", "b")));
        AtomicReference<String> alter = new AtomicReference<>();
        faults.next(request -> request.startsWith("ALTER") && alter.compareAndSet(null, request), Callable::call);
        assertThat(store.select().where("tenant", "a").delete()).isOne();

        for (int end = alter.get().indexOf(" AND "); end > 0; end = alter.get().indexOf(" AND ", end + 1)) {
            String cut = alter.get().substring(0, end);
            assertThatThrownBy(() -> clickHouse.rows(cut)).hasMessageContaining("Syntax error");
        }
        assertThat(alter.get()).contains(" AND ");
    }

    @Test
    void aDeleteThatArrivesLateSparesWhatWasWrittenSince() throws Exception {
        Store<Account, Totals> store =
                behindFaults().timeout(Duration.ofSeconds(2)).openFor(tokens());
        store.write(Batch.of(tokens(1, "a")));
        AtomicReference<Callable<Object>> late = new AtomicReference<>();
        faults.next(request -> request.startsWith("ALTER"), send -> {
            late.set(send);
            throw new IOException("the request is held up");
        });
        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(store.select().where("tenant", "a")::delete);
        assertThat(store.select().where("tenant", "a").delete()).isOne();
        store.write(Batch.of(tokens(7, "a")));

        late.get().call();
        while (!clickHouse
                .rows("SELECT 1 FROM system.mutations WHERE NOT is_done AND database = currentDatabase()")
                .isEmpty()) {
            Thread.sleep(20);
        }

        assertThat(store.snapshot()).isEqualTo(tokens(7, "a"));
    }

    @Test
    void aDeleteThatStallsUntilAWriterHasReadItsRowsFails() {
        Faults writersFaults = new Faults();
        CustomAggregator<Account, Long, Totals> usage = tokens();
        Store<Account, Totals> store = clickHouse
                .builder(clickHouse.behind(writersFaults), "usage", KEYS)
                .createTable()
                .openFor(usage);
        AtomicReference<Runnable> stall = new AtomicReference<>(() -> {});
        Store<Account, Totals> deleting = behindFaults()
                .httpClient(pausingFor(stall))
                .timeout(Duration.ofSeconds(2))
                .openFor(usage);
        CompletableFuture<Void> hasRead = new CompletableFuture<>();
        CompletableFuture<Void> mayInsert = new CompletableFuture<>();

        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start()) {
            usage.merge(tokens(1_000, "a"));
            flusher.flush();
            usage.merge(tokens(1, "a"));
            writersFaults.next(request -> request.startsWith("INSERT") && request.contains("upsum_state"), send -> {
                hasRead.complete(null);
                mayInsert.join();
                return send.call();
            });
            faults.next(request -> request.contains("uniqExact"), send -> {
                stall.set(() -> {
                    new Thread(flusher::flush).start();
                    hasRead.join();
                });
                return send.call();
            });

            Throwable failure = catchThrowable(deleting.select().where("tenant", "a")::delete);
            mayInsert.complete(null);

            assertThat(failure).isInstanceOf(StorageException.class).hasMessageContaining("lapsed");
            flusher.flush();
        }
        assertThat(deleting.select().where("tenant", "a").delete()).isOne();
        assertThat(store.snapshot().size()).isZero();
    }

    /** A client asks for a proxy on the caller's thread, before any timeout starts. So this is as if the process paused, once. */
    private static HttpClient pausingFor(AtomicReference<Runnable> pause) {
        return HttpClient.newBuilder()
                .proxy(new ProxySelector() {
                    @Override
                    public List<Proxy> select(URI address) {
                        pause.getAndSet(() -> {}).run();
                        return List.of(Proxy.NO_PROXY);
                    }

                    @Override
                    public void connectFailed(URI address, SocketAddress proxy, IOException failure) {}
                })
                .build();
    }

    @Test
    void aReplayByAnInstanceWithFewerMeasuresKeepsTheColumnsOfTheOthers() {
        Measure<Long, BigDecimal> cost = Measure.sumDecimal("cost", 2, n -> BigDecimal.valueOf(-n, 2));
        CustomAggregator<Account, Long, Totals> usage = measuring(
                TOKENS,
                cost,
                Measure.maxLong("peak", n -> n),
                Measure.<Long>minLong("none", n -> n).where(n -> false),
                Measure.summary("millis", Aggregator.builder().quantiles(), n -> n / 7.0));
        List<Batch<Account, Totals>> batches = new ArrayList<>();
        try (Flusher<Account, Totals> flusher =
                Usage.<Account, Totals>manual(usage, batches::add).start()) {
            for (int i = 0; i < 2; i++) {
                usage.offer(Account.of("a"), 1_000L);
                flusher.flush();
            }
        }
        behindFaults().openFor(usage).write(batches.get(0));
        String others =
                "SELECT cost, peak, none, millis_sum, millis_max, millis_bin_values, millis_bin_counts FROM usage WHERE tenant = 'a'";
        List<String> before = clickHouse.rows(others);

        behindFaults().openFor(tokens()).write(batches.get(1).withSnapshot(tokens(5, "a", "new")));

        assertThat(clickHouse.rows(others)).isEqualTo(before).first().asString().contains("|1000|\\N|142.857");
        assertThat(behindFaults()
                        .openFor(measuring(TOKENS, cost))
                        .select()
                        .total()
                        .toMap())
                .isEqualTo(Map.of("count", 3L, "tokens", 1_010L, "cost", new BigDecimal("-10.00")));
    }

    @Test
    void largeStoredRowsAreWrittenAgainAFewAtATime() {
        CustomAggregator<Integer, CharSequence, String> texts =
                Aggregator.builder().buildCustom(Aggregates.joining("", 9_000_000));
        Store<Integer, String> store = clickHouse
                .builder(front, "texts", KeyCodec.ints())
                .createTable()
                .openFor(texts);
        try (Flusher<Integer, String> flusher = Usage.manual(texts, store).start()) {
            for (String text : List.of("x".repeat(2_000_000), "y")) {
                IntStream.range(0, 6).forEach(key -> texts.offer(key, text));
                faults.nth(
                        2, request -> request.startsWith("INSERT") && request.contains("upsum_state"), Callable::call);
                flusher.flush();

                assertThat(faults.disarm()).as("one insert took all").isFalse();
            }
        }
        assertThat(store.snapshot().asMap().values().stream().map(String::length))
                .hasSize(6)
                .containsOnly(2_000_001);
    }

    @Test
    void oneThatLosesTheRaceToCreateAddsItsColumnsBeforeItTouchesTheView() {
        AtomicReference<List<String>> longColumns = new AtomicReference<>();
        faults.next(request -> request.startsWith("CREATE TABLE") && request.contains("_rows"), create -> {
            clickHouse.builder("usage", KEYS).openFor(tokens());
            faults.next(request -> request.startsWith("DROP"), drop -> {
                longColumns.set(clickHouse.rows("SELECT name FROM system.columns WHERE database = currentDatabase()"
                        + " AND table = 'usage_rows' AND type = 'Nullable(Int64)'"));
                return drop.call();
            });
            return create.call();
        });

        behindFaults().openFor(measuring(TOKENS, Measure.maxLong("peak", n -> n)));

        assertThat(longColumns.get()).as("the key's shard, and the peak").hasSize(2);
    }

    @Test
    void oneThatLosesTheRaceForAMeasuresNameLocksNobodyOut() {
        behindFaults().openFor(measuring(Measure.maxLong("peak", n -> n)));
        faults.next(request -> request.startsWith("INSERT") && request.contains("setting"), send -> {
            clickHouse.builder("usage", KEYS).openFor(tokens()).write(Batch.of(tokens(1, "a")));
            return send.call();
        });

        assertThatIllegalArgumentException()
                .isThrownBy(() -> behindFaults().openFor(measuring(Measure.maxLong("tokens", n -> n))));

        assertThat(behindFaults().openFor(tokens()).snapshot()).isEqualTo(tokens(1, "a"));
    }
}
