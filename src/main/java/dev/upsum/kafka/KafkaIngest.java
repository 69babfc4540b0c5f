package dev.upsum.kafka;

import static java.lang.System.Logger.Level.ERROR;
import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.AnyAggregator;
import dev.upsum.store.PositionedStore;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Consumes topics into a store, so that each record counts exactly once. Its thread offers the records to an aggregator, and commits the
 * totals and the offsets together. Any number may run in one consumer group, each with an aggregator of its own.
 *
 * <p>It outlasts rebalances, and outages of the store or the broker. Anything else stops it, which is logged and thrown by {@link
 * #awaitStop} and {@link #close}. Until then its thread keeps the JVM alive. Thread-safe.
 */
public final class KafkaIngest implements AutoCloseable {
    private static final long CLOSE_SECONDS = 20;

    private final IngestLoop<?, ?> loop;
    private final Thread thread;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile @Nullable Throwable failure;

    KafkaIngest(IngestLoop<?, ?> loop, String name) {
        this.loop = loop;
        this.thread = new Thread(this::run, name);
        thread.setDaemon(false);
    }

    /**
     * Starts to describe one.
     *
     * @param settings those of a {@code KafkaConsumer}, with a {@code group.id}; it needs no deserializers
     * @param aggregator an empty one, to which nothing else offers: its events are dropped whenever records are read again
     * @throws IllegalArgumentException if a setting would lose records or count wrong ones, or the store refuses the aggregator's settings
     */
    public static <K, V> KafkaIngestBuilder<K, V> builder(
            Map<?, ?> settings, AnyAggregator<K, V> aggregator, PositionedStore<K, V> store) {
        store.requireSettingsOf(aggregator.emptySnapshot());
        return new KafkaIngestBuilder<>(ConsumerSettings.of(settings), aggregator, store);
    }

    KafkaIngest start() {
        thread.start();
        return this;
    }

    private void run() {
        try {
            loop.run();
        } catch (Throwable e) {
            failure = e;
            loop.counters.noteFailure(e);
            IngestLoop.LOG.log(ERROR, thread.getName() + " has stopped", e);
        }
    }

    /** How it is doing. It never waits. */
    public IngestHealth health() {
        return new IngestHealth(thread.isAlive(), loop.counters);
    }

    /**
     * Waits until it has been closed, or has stopped by itself.
     *
     * @throws IngestException if it stopped by itself
     */
    public void awaitStop() throws InterruptedException {
        thread.join();
        throwAnyFailure();
    }

    /**
     * Commits what it has read, and closes its consumer. It waits for at most 20 seconds, or until it is interrupted. Nothing is lost if
     * that commit fails, as the next consumer reads those records again. Later calls do nothing.
     *
     * @throws IngestException if it had stopped by itself
     */
    @Override
    public void close() {
        loop.stop();
        if (closed.getAndSet(true) || Thread.currentThread().equals(thread)) {
            return;
        }
        try {
            TimeUnit.SECONDS.timedJoin(thread, CLOSE_SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (thread.isAlive()) {
            IngestLoop.LOG.log(WARNING, () -> thread.getName() + " is still waiting, and will end when its call does");
        }
        throwAnyFailure();
    }

    /** A new one each time, as try-with-resources cannot take one exception twice. */
    private void throwAnyFailure() {
        Throwable reason = failure;
        if (reason instanceof IngestException own) {
            throw new IngestException(String.valueOf(own.getMessage()), own.getCause());
        } else if (reason != null) {
            throw new IngestException(thread.getName() + " has stopped, after " + reason, reason);
        }
    }
}
