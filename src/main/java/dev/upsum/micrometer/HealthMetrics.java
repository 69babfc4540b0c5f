package dev.upsum.micrometer;

import static java.util.Objects.requireNonNull;

import dev.upsum.AggregatorStats;
import dev.upsum.Journal;
import dev.upsum.JournalHealth;
import dev.upsum.flush.Flusher;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Publishes the health of an aggregator, a flusher or a journal: a fixed set of meters, read at each scrape and tagged {@code
 * name}. They keep their source from being garbage-collected until {@link #close()}.
 *
 * <p>Thread-safe.
 */
public final class HealthMetrics implements MeterBinder, AutoCloseable {
    private final Tags tags;
    private final Consumer<MeterGroup> register;
    private final List<MeterGroup> bound = new ArrayList<>();

    private HealthMetrics(String name, Consumer<MeterGroup> register) {
        this.tags = Tags.of("name", Labels.printable(requireNonNull(name, "name")));
        this.register = register;
    }

    /**
     * The meters {@code upsum.aggregator.*} of any kind of aggregator.
     *
     * @param name unique among the aggregators of a registry
     * @param stats as in {@code latency::stats}
     */
    public static HealthMetrics ofAggregator(String name, Supplier<AggregatorStats> stats) {
        requireNonNull(stats, "stats");
        return new HealthMetrics(name, meters -> {
            meters.gauge("upsum.aggregator.keys", "Live keys", () -> stats.get().keys());
            meters.gauge(
                    "upsum.aggregator.hot.keys",
                    "Keys that are striped",
                    () -> stats.get().hotKeys());
            meters.gauge(
                    "upsum.aggregator.memory.bytes",
                    "Estimated memory",
                    () -> stats.get().bytes());
            meters.counter(
                    "upsum.aggregator.skipped",
                    "Events skipped as not finite",
                    () -> stats.get().skipped());
            meters.counter(
                    "upsum.aggregator.folded",
                    "Events folded into the overflow",
                    () -> stats.get().folded());
            meters.counter(
                    "upsum.aggregator.expired",
                    "Events past the retention",
                    () -> stats.get().expired());
            meters.counter(
                    "upsum.aggregator.corrections",
                    "Events drained after their bucket had closed",
                    () -> stats.get().corrections());
        });
    }

    /**
     * The meters {@code upsum.flusher.*}. Until the first success, its age counts from this call.
     *
     * @param name unique among the flushers of a registry
     */
    public static HealthMetrics ofFlusher(String name, Flusher<?, ?> flusher) {
        requireNonNull(flusher, "flusher");
        Instant created = Instant.now();
        return new HealthMetrics(name, meters -> {
            meters.millis(
                    "upsum.flusher.last.success.age",
                    "Time since a flush last succeeded",
                    () -> millisSince(flusher.health().lastSuccess().orElse(created)));
            meters.counter(
                    "upsum.flusher.delivered.batches",
                    "Batches that the sink accepted",
                    () -> flusher.health().deliveredBatches());
            meters.counter(
                    "upsum.flusher.set.aside.rows",
                    "Rows that a store kept apart from its totals",
                    () -> flusher.health().rowsSetAside());
            meters.counter(
                    "upsum.flusher.failures",
                    "Failed attempts",
                    () -> flusher.health().failures());
            meters.gauge(
                    "upsum.flusher.consecutive.failures",
                    "Failed attempts since the last success",
                    () -> flusher.health().consecutiveFailures());
            meters.gauge(
                    "upsum.flusher.pending.batches",
                    "Batches that the sink has yet to accept",
                    () -> flusher.health().pendingBatches().size());
            meters.gauge(
                    "upsum.flusher.pending.keys",
                    "Keys in those batches",
                    () -> flusher.health().pendingKeys());
        });
    }

    /**
     * The meters {@code upsum.journal.*}.
     *
     * @param name unique among the journals of a registry
     */
    public static HealthMetrics ofJournal(String name, Journal journal) {
        requireNonNull(journal, "journal");
        JournalHealth opened = journal.health();
        return new HealthMetrics(name, meters -> {
            meters.gauge(
                    "upsum.journal.disk.bytes",
                    "Size of the journal's files",
                    () -> journal.health().bytesOnDisk());
            meters.millis(
                    "upsum.journal.last.sync.age",
                    "Time since a sync last succeeded",
                    () -> millisSince(journal.health().lastSync()));
            meters.gauge(
                    "upsum.journal.failing",
                    "1 while syncs or checkpoints fail",
                    () -> journal.health().failure().isPresent() ? 1 : 0);
            meters.gauge(
                    "upsum.journal.recovered.from.crash",
                    "1 if the run before did not close it",
                    () -> opened.recoveredFromCrash() ? 1 : 0);
            meters.gauge("upsum.journal.recovered.keys", "Keys put back at the start", opened::recoveredKeys);
            meters.gauge("upsum.journal.recovered.events", "Events put back at the start", opened::recoveredEvents);
            meters.gauge(
                    "upsum.journal.recovered.batches",
                    "Undelivered batches found at the start",
                    opened::recoveredBatches);
            meters.millis(
                    "upsum.journal.recovery.time",
                    "Time that opening took",
                    () -> opened.recoveryTime().toMillis());
        });
    }

    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        MeterGroup meters = new MeterGroup(registry, tags);
        bound.add(meters);
        register.accept(meters);
    }

    /** Removes the meters from every registry, which frees the name. */
    @Override
    public synchronized void close() {
        bound.forEach(MeterGroup::remove);
        bound.clear();
    }

    private static long millisSince(Instant then) {
        return Math.max(0, Duration.between(then, Instant.now()).toMillis());
    }
}
