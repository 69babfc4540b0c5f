package dev.upsum.micrometer;

import static java.util.Objects.requireNonNull;

import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.micrometer.KeyGauges.Reading;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes the statistics of the top keys as the gauges {@code upsum.top.*}, tagged {@code name} and {@code key}. A key
 * that drops out of the top loses its gauges, so a registry never holds more than n keys however many there are.
 *
 * <p>The ranking and the values are those of the latest refresh: at {@link #bindTo}, at {@link #refresh()}, and on the
 * timer if the builder set one.
 *
 * <p>Thread-safe.
 */
public final class TopKeyMetrics implements MeterBinder, AutoCloseable {
    private static final System.Logger LOG = System.getLogger(TopKeyMetrics.class.getName());

    private final Tags tags;
    private final Supplier<Map<String, List<Reading>>> top;
    private final @Nullable Duration period;
    private final Map<MeterRegistry, Map<String, KeyGauges>> bound = new HashMap<>();
    private @Nullable Thread timer;

    TopKeyMetrics(String name, Supplier<Map<String, List<Reading>>> top, @Nullable Duration period) {
        this.tags = Tags.of("name", Labels.printable(name));
        this.top = top;
        this.period = period;
    }

    /**
     * Starts on a binder.
     *
     * @param name unique among the top-key binders of a registry
     * @param source as in {@code latency::snapshot}; called once for each refresh
     */
    public static <K> TopKeyMetricsBuilder<K> builder(String name, Supplier<Snapshot<K, Summary>> source) {
        return new TopKeyMetricsBuilder<>(requireNonNull(name, "name"), requireNonNull(source, "source"));
    }

    /** Refreshes, publishes to this registry too, and starts the timer if there is one. Throws as a refresh does. */
    @Override
    public synchronized void bindTo(MeterRegistry registry) {
        requireNonNull(registry, "registry");
        Map<String, List<Reading>> keys = top.get();
        bound.putIfAbsent(registry, new HashMap<>());
        publish(keys);
        if (period != null && timer == null) {
            timer = startTimer(period);
        }
    }

    /**
     * Ranks a new snapshot and publishes its top keys. If the source, the score or the label throws, so does this, and
     * the gauges stay as they were.
     *
     * @throws IllegalStateException if quantiles were asked for that the summaries do not keep
     */
    public synchronized void refresh() {
        if (!bound.isEmpty()) {
            publish(top.get());
        }
    }

    /** Stops the timer and removes the gauges from every registry. */
    @Override
    public synchronized void close() {
        if (timer != null) {
            Thread stopped = timer;
            timer = null;
            LockSupport.unpark(stopped);
        }
        publish(Map.of());
        bound.clear();
    }

    private void publish(Map<String, List<Reading>> keys) {
        bound.forEach((registry, gauges) -> {
            // Keys leave before others enter, so that a scrape in between never sees more than n.
            for (String key : List.copyOf(gauges.keySet())) {
                List<Reading> readings = keys.get(key);
                KeyGauges old = requireNonNull(gauges.get(key));
                if (readings == null || !old.update(readings)) {
                    old.remove();
                    gauges.remove(key);
                }
            }
            keys.forEach((key, readings) -> {
                if (!gauges.containsKey(key)) {
                    // Listed first, so that a later refresh can remove what a failed registration leaves.
                    KeyGauges entering = new KeyGauges(new MeterGroup(registry, tags.and("key", key)), readings);
                    gauges.put(key, entering);
                    entering.register();
                }
            });
        });
    }

    // Not an executor, which allocates while it waits and drops a periodic task that throws.
    private Thread startTimer(Duration period) {
        long nanos = TimeUnit.MILLISECONDS.toNanos(period.toMillis());
        Thread thread = new Thread(() -> runTimer(nanos), "upsum-top-keys");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private void runTimer(long periodNanos) {
        while (true) {
            try {
                if (!awaitNextRefresh(periodNanos)) {
                    return;
                }
                refreshOnTimer();
            } catch (Throwable unreportable) {
                // Reporting a failure failed too, as it does on a full heap. The next refresh starts afresh.
            }
        }
    }

    /** Allocates nothing. False once {@link #close()} has stopped this thread. */
    private boolean awaitNextRefresh(long periodNanos) {
        long start = System.nanoTime();
        while (isTimer()) {
            long left = periodNanos - (System.nanoTime() - start);
            if (left <= 0) {
                return true;
            }
            Thread.interrupted(); // Only close() stops the timer, and an interrupt left set would make it spin.
            LockSupport.parkNanos(this, left);
        }
        return false;
    }

    private synchronized boolean isTimer() {
        return Thread.currentThread().equals(timer);
    }

    // Nobody is there to catch a failure, and a gap in a chart misleads less than a value that has stopped moving.
    private synchronized void refreshOnTimer() {
        try {
            refresh();
        } catch (Throwable e) {
            try {
                publish(Map.of());
            } finally {
                LOG.log(
                        Level.WARNING,
                        "cannot refresh the top keys of " + tags + "; they are withdrawn until it works",
                        e);
            }
        }
    }
}
