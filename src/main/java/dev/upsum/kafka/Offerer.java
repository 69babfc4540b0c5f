package dev.upsum.kafka;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Runs the user's code on records, so that none is half counted. For one thread.
 *
 * <p>Code that throws may have offered first, and no offer can be taken back. So all that is in the aggregator is dropped, and the records
 * behind it are offered again. At first they must come from the broker. From then until a whole period has had no failure, the
 * aggregator is emptied after each poll, so that they are at hand.
 */
final class Offerer {
    private final Uncommitted<?, ?> events;
    private final RecordAction<byte[], byte[]> action;
    private final Refusals refusals;

    private boolean holdsEarlierPolls;
    private boolean careful;
    private boolean failedThisPeriod;

    interface Refusals {
        void accept(ConsumerRecord<byte[], byte[]> record, Exception reason);
    }

    /** Hears that records count, and which offset follows them. */
    interface Progress {
        void accept(int records, long next);
    }

    private record Failure(int place, Exception reason) {}

    Offerer(Uncommitted<?, ?> events, RecordAction<byte[], byte[]> action, Refusals refusals) {
        this.events = events;
        this.action = action;
        this.refusals = refusals;
    }

    /** Takes records of one partition. If it returns false, all since the last commit must be dropped and read again. */
    boolean offer(List<ConsumerRecord<byte[], byte[]>> records, Progress progress) {
        int from = 0;
        int to = records.size();
        while (from < records.size()) {
            Failure failure = tryAll(records, from, to);
            if (failure == null) {
                keep();
                progress.accept(to - from, records.get(to - 1).offset() + 1);
                from = to;
                to = records.size();
                continue;
            }
            careful = true;
            failedThisPeriod = true;
            if (holdsEarlierPolls) {
                return false;
            }
            events.dropNewest();
            if (failure.place > from) {
                to = failure.place;
            } else {
                // The aggregator was empty, so it is not for want of room.
                refusals.accept(records.get(from), failure.reason);
                progress.accept(0, records.get(from++).offset() + 1);
                to = records.size();
            }
        }
        return true;
    }

    private @Nullable Failure tryAll(List<ConsumerRecord<byte[], byte[]>> records, int from, int to) {
        for (int place = from; place < to; place++) {
            try {
                action.accept(records.get(place));
            } catch (InterruptedException e) {
                throw new InterruptException(e);
            } catch (RetriableException | InterruptException e) {
                throw e;
            } catch (Exception e) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptException("interrupted in the action, which threw " + e);
                }
                return new Failure(place, e);
            }
        }
        return null;
    }

    private void keep() {
        if (careful) {
            events.putAside();
        } else {
            holdsEarlierPolls = true;
        }
    }

    void afterDrop() {
        holdsEarlierPolls = false;
    }

    void afterCommit() {
        holdsEarlierPolls = false;
        careful = failedThisPeriod;
        failedThisPeriod = false;
    }
}
