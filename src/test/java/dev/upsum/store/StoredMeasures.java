package dev.upsum.store;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.StateCodec;
import dev.upsum.Totals;
import dev.upsum.WhenFull;
import dev.upsum.store.Usage.Account;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.LongStream;

/** What the dumps of stores among the tests' resources were made of. It must never change. */
public final class StoredMeasures {
    static final KeyCodec<Bucket<Account>> KEYS = KeyCodec.bucketed(Usage.KEYS);

    private StoredMeasures() {}

    public static Aggregate<Long, ?, Totals> everyKind() {
        InstantSource clock = InstantSource.fixed(Instant.EPOCH.plusMillis(1));
        return Aggregates.allOf(
                Measure.<Long>countIf("count", n -> n > 1),
                Measure.<Long>sumLong("a;b", n -> n),
                Measure.<Long>sumDecimal("cost", 2, n -> BigDecimal.valueOf(n, 2)),
                Measure.<Long>minLong("least", n -> n),
                Measure.<Long>maxLong("none", n -> n).where(n -> false),
                Measure.<Long>first("open", n -> n / 2.0, Instant::ofEpochSecond),
                Measure.<Long>last("close", n -> n / 2.0, Instant::ofEpochSecond),
                Measure.<Long>distinctLong("ids", 5, n -> n),
                Measure.<Long>distinctText("names", String::valueOf),
                Measure.<Long>summary(
                        "all",
                        Aggregator.builder()
                                .clock(clock)
                                .variance()
                                .last()
                                .quantiles()
                                .distinct(Distinct.values()),
                        n -> 4),
                Measure.<Long>summary("exact", Aggregator.builder().exactQuantiles(99), n -> n),
                Measure.<Long, Long, List<Long>>of(
                        "list", Aggregates.list(99, StateCodec.of(KeyCodec.longs())), n -> n));
    }

    /** It has many rows in one bucket, odd keys, and an overflow. */
    static CustomTimeSeries<Account, Long, Totals> offered() {
        CustomTimeSeries<Account, Long, Totals> usage =
                Aggregator.builder().maxKeys(37, WhenFull.FOLD).buildTimeSeries(Usage.HOURS, everyKind());
        usage.offer(new Account(null, null, -1), 2L, Usage.hour(1));
        usage.offer(Account.of("a|%\0\uD800é"), 3L, Usage.hour(1));
        LongStream.range(0, 36).forEach(n -> usage.offer(Account.of("t" + n), n, Usage.hour(0)));
        return usage;
    }
}
