package dev.upsum.store;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.tokens;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.upsum.Together;
import dev.upsum.Totals;
import dev.upsum.store.Usage.Account;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Totals and positions move together. Stores without positions skip these. */
interface PositionConformance {
    Backend backend();

    private PositionedStore<Account, Totals> openPositioned() {
        Store<Account, Totals> store = backend().open("usage", KEYS, tokens());
        assumeTrue(store instanceof PositionedStore);
        return (PositionedStore<Account, Totals>) store;
    }

    @Test
    default void aCommitFromAStalePositionWritesNothing() {
        PositionedStore<Account, Totals> store = openPositioned();
        store.commit(tokens(1, "a"), Map.of(), Map.of("p", 1L, "q", 1L));

        assertThatExceptionOfType(StalePositionException.class)
                .isThrownBy(() -> store.commit(tokens(10, "a"), Map.of("p", 1L, "q", 0L), Map.of("p", 2L, "q", 2L)));

        assertThat(openPositioned().positions()).isEqualTo(Map.of("p", 1L, "q", 1L));
        assertThat(store.snapshot()).isEqualTo(tokens(1, "a"));
    }

    @Test
    default void consumersThatRaceAndLoseAnswersCountEachMessageOnce() throws Exception {
        PositionedStore<Account, Totals> store = openPositioned();
        backend().loseNextAnswer();

        Together.run(2, twin -> {
            for (Map<String, Long> at = store.positions(); at.getOrDefault("p", 0L) < 6; at = store.positions()) {
                long next = at.getOrDefault("p", 0L) + 1;
                try {
                    store.commit(tokens(next, "a"), at, Map.of("p", next));
                } catch (StalePositionException | StorageException resume) {
                    // The stored positions say where.
                }
            }
        });

        assertThat(store.get(Account.of("a")).toMap()).isEqualTo(Map.of("count", 6L, "tokens", 21L));
    }
}
