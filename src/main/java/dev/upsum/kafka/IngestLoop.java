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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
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
            @Nullable RefusalHandler handler) {}

    final IngestHealth.Counters counters = new IngestHealth.Counters();

    private final Consumer<byte[], byte[]> consumer;
    private final PositionedStore<K, V> store;
    private final Uncommitted<K, V> events;
    private final Options options;
    private final Offerer offerer;
    private final Offsets offsets;

    private final Schedule schedule;

    /** As the callbacks tell it. The client's own set shrinks some time after a revocation, on another thread. */
    private final Set<TopicPartition> assigned = new HashSet<>();

    /** Where each skip has ended, so that one whose commit is tried again counts once. */
    private final Map<TopicPartition, Long> skippedTo = new HashMap<>();

    private volatile boolean stopping;
    private long uncommittedRecords;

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
        this.schedule = new Schedule(options.periodNanos);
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
        if (!offsets.areKnown() && schedule.isDue() && !assigned.isEmpty()) {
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
            if (assigned.contains(partition) && !offer(partition, polled.records(partition))) {
                rewind(0);
                return;
            }
        }
        if (schedule.isDue() || (!polled.isEmpty() && events.keys() >= options.keyLimit)) {
            commitPastGaps();
        }
    }

    /** If it returns false, all since the last commit must be read again. */
    private boolean offer(TopicPartition partition, List<ConsumerRecord<byte[], byte[]>> polled) {
        for (int from = 0; from < polled.size(); ) {
            int to = from + schedule.admit(polled.size() - from);
            boolean offered = offerer.offer(polled.subList(from, to), (records, next) -> {
                uncommittedRecords += records;
                offsets.advance(partition, next);
            });
            if (!offered) {
                return false;
            } else if (schedule.isFull()) {
                commit();
            }
            from = to;
        }
        return true;
    }

    private void resume() {
        offsets.resumeFrom(
                assigned, new FirstPositions<>(consumer, store, events.nothing(), options.start).readFor(assigned));
        schedule.startPeriod();
    }

    private void commitPastGaps() {
        offsets.passGaps();
        if (offsets.areKnown() && !offsets.haveMoved()) {
            // With nothing to commit, nothing else would tell of a reset, or of a zombie's progress.
            offsets.requireStored(store.positions());
        }
        commit();
    }

    private void commit() {
        if (!offsets.areKnown()) {
            return;
        }
        if (offsets.commit(store, events.takeAll())) {
            counters.stored.addAndGet(uncommittedRecords);
            counters.lastCommit = Instant.now();
            schedule.noteProgress();
        }
        uncommittedRecords = 0;
        offerer.afterCommit();
        // From the end, or a store that is slower than the period would get a commit for each poll.
        schedule.startPeriod();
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
            schedule.noteFailure();
            rewind(RETRY_NANOS);
        } catch (Throwable fatal) {
            // The client may make another callback before it passes this on, and the events may be gone.
            offsets.forget();
            throw fatal;
        }
    }

    /** No records come until it resumes, while polls keep the consumer in its group. */
    private void rewind(long afterNanos) {
        offsets.forget();
        consumer.pause(assigned);
        events.dropAll();
        offerer.afterDrop();
        uncommittedRecords = 0;
        schedule.dueIn(afterNanos);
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
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (Exception e) {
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
        lost.keySet().retainAll(assigned);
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
            // Before the commit, whose answer may be lost.
            LOG.log(WARNING, () -> "Going on, though " + gone);
            counters.skipped.addAndGet(first - Math.max(position, skippedTo.getOrDefault(partition, 0L)));
            skippedTo.put(partition, first);
            offsets.seek(partition, first);
            commit();
        });
    }

    /** The aggregator does not know which partition an event came from, so any change starts afresh with all. */
    private final class Rebalances implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            assigned.removeAll(partitions);
            if (!partitions.isEmpty()) {
                orRewind(IngestLoop.this::commit);
                rewind(0);
            }
        }

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            if (!partitions.isEmpty()) {
                orRewind(IngestLoop.this::commit);
                assigned.addAll(partitions);
                rewind(0);
            }
            // Even a paused partition must have a position.
            partitions.forEach(partition -> consumer.seek(partition, 0));
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            // A loss is always of all, though the client may leave out those that it has only just assigned.
            assigned.clear();
            // The store refuses it if another consumer has got further.
            orRewind(IngestLoop.this::commit);
            rewind(0);
        }
    }
}
