package dev.upsum;

import static dev.upsum.RefusalsTest.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DrainLeaseTest {
    private final Aggregator<String> aggregator =
            Aggregator.builder().retainDrained().build();

    @Test
    void onlyTheHolderDrainsUntilItCloses() {
        aggregator.increment("a");
        DrainLease<String, Summary> first = DrainLease.acquire(aggregator);
        assertRefused(aggregator, aggregator::drain, IllegalStateException.class, "Flusher");
        assertRefused(aggregator, () -> DrainLease.acquire(aggregator), IllegalStateException.class, "already");
        first.close();
        assertThat(aggregator.drain().size()).isEqualTo(1);

        try (DrainLease<String, Summary> second = DrainLease.acquire(aggregator)) {
            first.close();
            assertRefused(aggregator, first::drain, IllegalStateException.class, "closed");
            assertRefused(aggregator, aggregator::drain, IllegalStateException.class, "Flusher");
            assertThat(second.drain().size()).isZero();
        }
    }

    @Test
    void theHolderSeesWhatItsNextDrainWouldTake() {
        try (DrainLease<String, Summary> lease = DrainLease.acquire(aggregator)) {
            aggregator.offer("a", 1);
            aggregator.offer("b", 2);
            lease.drain();
            aggregator.offer("a", 4);
            aggregator.offer("a", 8);
            assertThat(lease.undrainedKeys()).isEqualTo(1);
            assertThat(lease.undrained("a").sumAsLong()).isEqualTo(12);
            assertThat(aggregator.get("a").sumAsLong()).isEqualTo(13);
        }
    }
}
