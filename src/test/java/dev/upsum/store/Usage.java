package dev.upsum.store;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.Snapshot;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.FlusherBuilder;
import dev.upsum.flush.Sink;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;

/** The keys and small inputs of the conformance suite. */
public final class Usage {
    public static final KeyCodec<Account> KEYS = KeyCodec.ofRecord(Account.class);
    public static final TimeBuckets HOURS = TimeBuckets.hours(ZoneId.of("Asia/Kolkata"));
    public static final Instant START = Instant.parse("2030-01-01T00:30:00Z");
    public static final Measure<Long, Long> TOKENS = Measure.sumLong("tokens", tokens -> tokens);

    /** Text that a database may refuse, cut, or take for something else. */
    public static final List<String> ODD_TEXT = List.of(
            "",
            "?",
            "\uD800",
            "\uD801",
            "a\0b",
            "a%0000b",
            "overflow",
            "1=x,2=y\0",
            "\\",
            "'); DROP TABLE t; --",
            "NULL",
            "{a,b}",
            "é😀",
            "x".repeat(9_000));

    public enum Plan {
        FREE,
        PAID
    }

    public record Account(String tenant, Plan plan, long shard) {
        public static Account of(String tenant) {
            return new Account(tenant, Plan.FREE, 0);
        }
    }

    private Usage() {}

    public static Instant hour(long hour) {
        return START.plusSeconds(3_600 * hour);
    }

    public static CustomAggregator<Account, Long, Totals> tokens() {
        return Aggregator.builder().buildCustom(Aggregates.allOf(TOKENS));
    }

    /** One event for each tenant. */
    public static Snapshot<Account, Totals> tokens(long tokens, String... tenants) {
        CustomAggregator<Account, Long, Totals> usage = tokens();
        List.of(tenants).forEach(tenant -> usage.offer(Account.of(tenant), tokens));
        return usage.drain();
    }

    /** Flushes only when asked to. */
    public static <K, V> FlusherBuilder<K, V> manual(Drainable<K, V> source, Sink<K, V> sink) {
        Duration never = Duration.ofDays(1);
        return Flusher.builder(source, sink).every(never).backoff(never, never).closeWithin(Duration.ofSeconds(5));
    }

    /** A sink that is down, for a flusher that leaves its batches on disk. */
    public static <K, V> FlusherBuilder<K, V> failing(Drainable<K, V> source) {
        return manual(source, batch -> {
                    throw new IOException("the sink is down");
                })
                .closeWithin(Duration.ofMillis(1));
    }
}
