package dev.upsum.benchmarks.offers;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The shares of all threads. The last thread to finish checks the totals, because a teardown of shared state makes JMH
 * sleep for a second in every fork.
 */
final class Inputs {
    final Events events;

    private final List<Share> shares = new CopyOnWriteArrayList<>();
    private final AtomicInteger finished = new AtomicInteger();

    Inputs(Workload workload) {
        events = Events.drawnFrom(workload);
    }

    Share share(int thread, int threads) {
        Share share = new Share(events, thread, threads);
        shares.add(share);
        return share;
    }

    long eventsSoFar() {
        long count = 0;
        for (Share share : shares) {
            count += share.count();
        }
        return count;
    }

    /** What all threads offered, once they have stopped. */
    Tally offered() {
        return shares.stream().map(Share::offered).reduce(Tally.NOTHING, Tally::plus);
    }

    /** Called by each thread as it finishes, and true for the last. */
    boolean finish() {
        return finished.incrementAndGet() == shares.size();
    }
}
