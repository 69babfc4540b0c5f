package dev.upsum.kafka;

import static java.lang.System.Logger.Level.INFO;
import static java.lang.System.Logger.Level.WARNING;

import dev.upsum.store.PositionedStore;
import dev.upsum.store.StalePositionException;
import dev.upsum.store.StorageException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Polls, offers and commits, on one thread. It has one answer to all that goes wrong: drop what is not committed, ask the store where
 * it is, and read on from there. The store takes a commit only from where it is, so neither a zombie nor a lost answer counts twice.
 */
final class IngestLoop<K, V> {
    static final System.Logger LOG = System.getLogger(KafkaIngest.class.getName());

    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    record Options(
            List<String> topics,
            long periodNanos,
            long keyLimit,
            @Nullable StartAt start,
            boolean skipsDeleted,
            @Nullable BiConsumer<ConsumerRecord<byte[], byte[]>, Exception> handler) {}

    final IngestHealth.Counters counters = new IngestHealth.Counters();

    private final Consumer<byte[], byte[]> consumer;
    private final PositionedStore<K, V> store;
    private final Uncommitted<K, V> events;
    private final Options options;
    private final Offerer offerer;
    private final Offsets offsets;

    private volatile boolean stopping;
    private long uncommittedRecords;

    /** When to commit, or while the offsets are not known, when to ask for them. */
    private long due = System.nanoTime();

    IngestLoop(
            Consumer<byte[], byte[]> consumer,
            PositionedStore<K, V> store,
            Uncommitted<K, V> events,
            RecordAction<byte[], byte[]> action,
            Options options) {
        this.consumer = consumer;
        this.store = store;
        this.events = events;
        this.options = options;
        this.offerer = new Offerer(events, action, this::refuse);
        this.offsets = new Offsets(consumer);
    }

    /** From any thread. */
    void stop() {
        stopping = true;
    }

    /** Returns once it is told to stop, and throws what no retry would mend. */
    void run() {
        try (events;
                consumer) {
            try {
                consumer.subscribe(options.topics, new Rebalances());
                while (!stopping) {
                    orRewind(this::step);
                }
                orRewind(this::commitPastGaps);
            } finally {
                // Closing revokes the partitions, which would commit what a failure has left half done.
                offsets.forget();
            }
        }
    }

    private void step() {
        if (!offsets.areKnown() && isDue() && !consumer.assignment().isEmpty()) {
            resume();
        }
        ConsumerRecords<byte[], byte[]> polled;
        try {
            polled = consumer.poll(Duration.ofNanos(Math.min(POLL_NANOS, options.periodNanos)));
        } catch (OffsetOutOfRangeException e) {
            passOrStop(e);
            return;
        }
        if (!offsets.areKnown()) {
            return;
        }
        for (TopicPartition partition : polled.partitions()) {
            boolean offered = offerer.offer(polled.records(partition), (records, next) -> {
                uncommittedRecords += records;
                offsets.advance(partition, next);
            });
            if (!offered) {
                rewind(0);
                return;
            }
        }
        if (isDue() || (!polled.isEmpty() && events.keys() >= options.keyLimit)) {
            commitPastGaps();
        }
    }

    private boolean isDue() {
        return System.nanoTime() - due >= 0;
    }

    private void resume() {
        offsets.resumeFrom(
                new FirstPositions<>(consumer, store, events.nothing(), options.start).readFor(consumer.assignment()));
        due = System.nanoTime() + options.periodNanos;
    }

    private void commitPastGaps() {
        offsets.passGaps();
        commit();
    }

    private void commit() {
        if (!offsets.areKnown()) {
            return;
        }
        if (offsets.commit(store, events.takeAll())) {
            counters.stored.addAndGet(uncommittedRecords);
            counters.lastCommit = Instant.now();
        }
        uncommittedRecords = 0;
        offerer.afterCommit();
        // From the end, or a store that is slower than the period would get a commit for each poll.
        due = System.nanoTime() + options.periodNanos;
    }

    private void orRewind(Runnable work) {
        try {
            work.run();
        } catch (StalePositionException e) {
            LOG.log(INFO, () -> "Reading on from the stored positions, as " + e.getMessage());
            rewind(0);
        } catch (StorageException | RetriableException e) {
            LOG.log(WARNING, () -> "What is not stored of " + options.topics + " will be read again, after " + e);
            counters.noteFailure(e);
            rewind(RETRY_NANOS);
        }
    }

    /** No records come until it resumes, while polls keep the consumer in its group. */
    private void rewind(long afterNanos) {
        offsets.forget();
        consumer.pause(consumer.assignment());
        events.dropAll();
        offerer.afterDrop();
        uncommittedRecords = 0;
        due = System.nanoTime() + afterNanos;
    }

    private void refuse(ConsumerRecord<byte[], byte[]> record, Exception reason) {
        String which = "the record at offset " + record.offset() + " of " + record.topic() + "-" + record.partition();
        if (options.handler == null) {
            commit();
            throw new IngestException(
                    which + " was refused with " + reason
                            + "; those before it are stored, so mend the code, or pass such records to onRefused(...)",
                    reason);
        }
        try {
            options.handler.accept(record, reason);
        } catch (RetriableException e) {
            throw e;
        } catch (RuntimeException e) {
            commit();
            throw new IngestException(
                    "the handler threw " + e + " for " + which + ", which was refused with " + reason
                            + "; those before it are stored",
                    e);
        }
        counters.refused.incrementAndGet();
    }

    /** The store has the last word on where we are: another consumer may have read what is gone. */
    private void passOrStop(OffsetOutOfRangeException failure) {
        commit();
        rewind(0);
        resume();
        Map<TopicPartition, Long> lost = new HashMap<>(failure.offsetOutOfRangePartitions());
        boolean isTruncated = failure instanceof LogTruncationException;
        lost.entrySet().removeIf(each -> !isTruncated && each.getValue() != offsets.storedAt(each.getKey()));
        lost.keySet().retainAll(consumer.assignment());
        consumer.beginningOffsets(lost.keySet(), StartAt.PATIENCE).forEach((partition, first) -> {
            long position = offsets.storedAt(partition);
            String gone = "the broker has deleted offsets " + position + " to " + (first - 1) + " of " + partition
                    + ", which were never counted";
            if (isTruncated || first <= position) {
                throw new IngestException(
                        "the store has counted " + partition + " up to offset " + position
                                + ", which the broker's log does not reach: the"
                                + " topic was made anew or has lost records; commit the right position to the store, or use a new store",
                        failure);
            } else if (!options.skipsDeleted) {
                throw new IngestException(gone + "; to go on without them, start with skipDeletedOffsets()", failure);
            }
            offsets.seek(partition, first);
            commit();
            LOG.log(WARNING, () -> "Going on, though " + gone);
            counters.skipped.addAndGet(first - position);
        });
    }

    /** The aggregator does not know which partition an event came from, so any change starts afresh with all. */
    private final class Rebalances implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            if (!partitions.isEmpty()) {
                orRewind(IngestLoop.this::commit);
                rewind(0);
            }
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            onPartitionsRevoked(partitions);
            // Even a paused partition must have a position.
            partitions.forEach(partition -> consumer.seek(partition, 0));
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            rewind(0);
        }
    }
}
