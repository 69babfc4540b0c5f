package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Batch;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.LongAdder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A bucket is not comparable, so a hash map of buckets would scan all those whose keys collide. */
@Timeout(120)
class CollidingKeysTest {
    private static final int KEYS = 4_000;
    private static final LongAdder COMPARISONS = new LongAdder();

    record Colliding(long id) implements Comparable<Colliding> {
        @Override
        public int compareTo(Colliding other) {
            COMPARISONS.increment();
            return Long.compare(id, other.id);
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Colliding that && compareTo(that) == 0;
        }

        @Override
        public int hashCode() {
            return 1;
        }
    }

    @Test
    void aSelectionComparesEachKeyWithFewOthers() {
        TimeSeriesAggregator<Colliding> hourly =
                Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC));
        PostgresTable<Bucket<Colliding>, Summary> store = PostgresStore.builder(
                        TestDatabase.plain().dataSource, "t", KeyCodec.bucketed(KeyCodec.ofRecord(Colliding.class)))
                .createTable()
                .openFor(hourly);
        for (long id = 0; id < KEYS; id++) {
            hourly.at(Instant.EPOCH).offer(new Colliding(id), 1);
        }
        store.write(Batch.of(hourly.drain()));
        COMPARISONS.reset();

        assertThat(store.select().snapshot().size()).isEqualTo(KEYS);
        assertThat(COMPARISONS.sum()).isBetween((long) KEYS, 100L * KEYS);
    }
}
