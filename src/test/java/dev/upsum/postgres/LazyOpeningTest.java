package dev.upsum.postgres;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Totals;
import dev.upsum.flush.FlushException;
import dev.upsum.flush.Flusher;
import dev.upsum.store.Usage;
import dev.upsum.store.Usage.Account;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Starting while the database is down. */
class LazyOpeningTest {
    private final TestDatabase database = TestDatabase.plain();
    private final Outages outages = new Outages(database.dataSource);

    @Test
    void aServiceStartsWithoutAskingAndDeliversOnceTheDatabaseIsUp() {
        outages.down = true;
        CustomAggregator<Account, Long, Totals> usage = tokens();
        PostgresStoreBuilder<Account> builder =
                PostgresStore.builder(outages.dataSource, "t", KEYS).createTable();
        assertThatExceptionOfType(StoreException.class).isThrownBy(() -> builder.openFor(usage));
        outages.callers.clear();

        PostgresTable<Account, Totals> store = builder.openLazily().openFor(usage);
        try (Flusher<Account, Totals> flusher = Usage.manual(usage, store).start();
                TotalsCache<Account, Totals> cache =
                        TotalsCache.builder(store, flusher).start()) {
            usage.offer(Account.of("a"), 5L);
            assertThat(cache.get(Account.of("a"))).isEmpty();
            assertThat(outages.callers).doesNotContain(Thread.currentThread());
            assertThatExceptionOfType(FlushException.class)
                    .isThrownBy(flusher::flush)
                    .withCauseInstanceOf(StoreException.class);
            outages.down = false;
        }

        assertThat(store.get(Account.of("a")).get(TOKENS)).isEqualTo(5);
    }

    @Test
    void theChecksComeBeforeTheFirstWrite() {
        Aggregator<String> other = Aggregator.builder().variance().build();
        Batches.table(database.dataSource, "t").createTable().open(other);
        PostgresStore<String> store =
                Batches.table(database.dataSource, "t").openLazily().open(Batches.PLAIN);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.write(Batches.batch(1, "a")))
                .withMessageContaining("variance");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> store.commit(Batches.snapshot(1, "a"), Map.of(), Map.of("p", 1L)));

        assertThat(database.rows(
                        "SELECT FROM t UNION ALL SELECT FROM upsum_batches UNION ALL SELECT FROM upsum_positions"))
                .isEmpty();
    }
}
