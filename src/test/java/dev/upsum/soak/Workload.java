package dev.upsum.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.Distinct;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.LongAggregator;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.StoreException;
import dev.upsum.postgres.StoredSeries;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import javax.sql.DataSource;

/** What the soak does to three aggregators, one with a spool and one with a journal, with plain counters beside them to say what they must add up to. */
final class Workload {
    private static final int WRITERS = 3;
    private static final int BURST = 2_000;
    private static final int GROUPS = 64;
    private static final long HOT_KEY = -1;
    private static final long TIMED_VALUE = 7;
    private static final List<String> ROUTES =
            IntStream.range(0, 20).mapToObj(i -> "/route/" + i).toList();
    private static final TimeBuckets SECONDS =
            TimeBuckets.of(Duration.ofSeconds(1)).retain(Duration.ofSeconds(2));

    private static final SnapshotCodec<Bucket<String>, Summary> SERIES_CODEC =
            SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.strings()));

    /** A log of 32 MB, and a file more while its checkpoint is written. */
    private static final long MOST_JOURNAL_BYTES = 41 << 20;

    private record KeyRange(long first, int size) {}

    private final LongAggregator totals = Aggregator.builder().variance().buildForLongKeys();
    // Retention is shorter than an outage, so unflushed buckets have to outlive it.
    private final TimeSeriesAggregator<String> flushed = newFlushed();
    private final AtomicReference<Instant> stoppedClock = new AtomicReference<>();
    private final TimeSeriesAggregator<String> expiring = Aggregator.builder()
            .clock(() -> Objects.requireNonNullElseGet(stoppedClock.get(), Instant::now))
            .buildTimeSeries(SECONDS);

    private final AtomicLongArray countByGroup = new AtomicLongArray(GROUPS);
    private final AtomicLongArray sumByGroup = new AtomicLongArray(GROUPS);
    private final AtomicLongArray countByRoute = new AtomicLongArray(ROUTES.size());
    private final AtomicLong hotBegun = new AtomicLong();
    private final AtomicLong hotDone = new AtomicLong();
    private final AtomicLong mostHotKeys = new AtomicLong();
    private final AtomicLong liveTotalsChecked = new AtomicLong();

    private final DataSource dataSource;
    private final Path journalDirectory;
    private final Journal journal;
    private final PostgresStore<Long> totalsStore;
    private final PostgresStore<Bucket<String>> seriesStore;
    private final Flusher<Long, Summary> totalsFlusher;
    private final Flusher<Bucket<String>, Summary> seriesFlusher;
    private volatile KeyRange keys = new KeyRange(0, 1);

    Workload(DataSource dataSource, Path directory) throws IOException {
        this.dataSource = dataSource;
        journalDirectory = directory.resolve("journal");
        journal = Journal.open(flushed, journalDirectory, SERIES_CODEC, Duration.ofMillis(100));
        totalsStore = PostgresStore.builder(dataSource, "totals", KeyCodec.longs())
                .createTable()
                .open(totals);
        seriesStore = PostgresStore.builder(dataSource, "series", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .open(flushed);
        Duration second = Duration.ofSeconds(1);
        totalsFlusher = Flusher.builder(totals, totalsStore)
                .every(second)
                .backoff(second.dividedBy(10), second)
                .spoolTo(directory.resolve("spool"), SnapshotCodec.of(KeyCodec.longs()))
                .start();
        seriesFlusher = Flusher.builder(flushed, seriesStore)
                .every(second)
                .backoff(second.dividedBy(10), second)
                .start();
    }

    private static TimeSeriesAggregator<String> newFlushed() {
        return Aggregator.builder()
                .quantiles()
                .distinct(Distinct.longIds())
                .retainDrained()
                .buildTimeSeries(SECONDS);
    }

    /** No cycle uses the keys of another, so whatever is kept per key piles up. */
    void useKeys(int cycle, int size) {
        keys = new KeyRange(cycle * 1_000_000L, size);
    }

    List<Runnable> writers() {
        return IntStream.range(0, WRITERS)
                .mapToObj(SplittableRandom::new)
                .<Runnable>map(random -> () -> burst(random))
                .toList();
    }

    private void burst(SplittableRandom random) {
        hotBegun.addAndGet(BURST);
        for (int i = 0; i < BURST; i++) {
            totals.increment(HOT_KEY);
        }
        hotDone.addAndGet(BURST);

        KeyRange range = keys;
        for (int i = 0; i < BURST; i++) {
            long key = range.first + random.nextInt(range.size);
            long value = random.nextLong(-1_000_000, 1_000_000);
            totals.offer(key, value);
            countByGroup.incrementAndGet((int) (key % GROUPS));
            sumByGroup.addAndGet((int) (key % GROUPS), value);
        }
        for (int i = 0; i < BURST / 10; i++) {
            int route = random.nextInt(ROUTES.size());
            Instant time = Instant.now().minusMillis(random.nextInt(4_000)); // some are late
            flushed.at(time).offerWithId(ROUTES.get(route), (double) TIMED_VALUE, random.nextLong());
            expiring.at(time).offer(ROUTES.get(route), TIMED_VALUE);
            countByRoute.incrementAndGet(route);
        }
    }

    void readMemory() {
        mostHotKeys.accumulateAndGet(totals.stats().hotKeys(), Math::max);
        assertThat(journal.health().failure()).isEmpty();
        assertThat(journal.health().bytesOnDisk()).as("the journal's bytes").isLessThan(MOST_JOURNAL_BYTES);
        Summary hot = totals.get(HOT_KEY);
        assertThat(hot.sumAsLong()).as("sum of ones").isEqualTo(hot.count());
        for (TimeSeriesAggregator<String> series : List.of(flushed, expiring)) {
            Summary all = series.snapshot(Instant.MIN, Instant.MAX).total();
            assertThat(all.sumAsLong()).as("sum of sevens").isEqualTo(TIMED_VALUE * all.count());
        }
    }

    void readDatabase() {
        try {
            long atLeast = hotDone.get();
            long live = totalsStore.storedPlusLocal(HOT_KEY, totalsFlusher).count();
            assertThat(live).as("stored plus local").isBetween(atLeast, hotBegun.get());
            liveTotalsChecked.incrementAndGet();
        } catch (StoreException ignored) {
            // The database is away.
        }
    }

    /** The writers have stopped. */
    void closeAndCheck() throws IOException, SQLException {
        flushSeriesFromItsFiles();
        totalsFlusher.close();
        assertThat(totalsFlusher.health().failures()).as("failed flushes").isPositive();
        assertThat(liveTotalsChecked).hasPositiveValue();
        assertThat(totalsStore.get(HOT_KEY).count()).isEqualTo(hotDone.get());
        checkGroups();

        long timed = 0;
        for (int route = 0; route < ROUTES.size(); route++) {
            Summary stored = StoredSeries.of(seriesStore).get(ROUTES.get(route), Instant.MIN, Instant.MAX);
            assertThat(stored.count()).as(ROUTES.get(route)).isEqualTo(countByRoute.get(route));
            timed += countByRoute.get(route);
        }
        stoppedClock.set(Instant.now());
        assertThat(expiring.snapshot().total().count() + expiring.stats().expired())
                .as("held plus expired")
                .isEqualTo(timed);
    }

    /** The last events reach the table only through the journal. */
    private void flushSeriesFromItsFiles() throws IOException {
        burst(new SplittableRandom(WRITERS));
        journal.close();
        seriesFlusher.close();
        TimeSeriesAggregator<String> next = newFlushed();
        try (Journal reopened = Journal.open(next, journalDirectory, SERIES_CODEC)) {
            assertThat(reopened.health().recoveredEvents()).isPositive();
            Flusher.builder(next, seriesStore).start().close();
        }
    }

    private void checkGroups() throws SQLException {
        String sql =
                "SELECT sum(count), sum(sum), key % " + GROUPS + " FROM totals WHERE key >= 0 GROUP BY 3 ORDER BY 3";
        try (Connection connection = dataSource.getConnection();
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(sql)) {
            for (int group = 0; group < GROUPS; group++) {
                assertThat(rows.next()).isTrue();
                assertThat(List.of(rows.getLong(1), rows.getLong(2)))
                        .as("count and sum of group %d", group)
                        .containsExactly(countByGroup.get(group), sumByGroup.get(group));
            }
        }
    }

    @Override
    public String toString() {
        return "%,d bursts, %d batches delivered, %d failed tries, at most %d hot keys"
                .formatted(
                        hotDone.get() / BURST,
                        totalsFlusher.health().deliveredBatches(),
                        totalsFlusher.health().failures(),
                        mostHotKeys.get());
    }
}
