package dev.upsum.benchmarks.offers;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.openjdk.jmh.infra.ThreadParams;

/**
 * The inputs of all threads. The last thread to finish checks the totals, because a teardown of shared state makes JMH
 * sleep for a second in every fork.
 */
final class Inputs {
    private final List<Events> ofThreads = new ArrayList<>();
    private int finished;

    Events generate(Workload workload, ThreadParams thread) {
        Events events = new Events(workload, thread);
        synchronized (this) {
            ofThreads.add(events);
        }
        return events;
    }

    /** For the last thread to finish, what all of them offered. */
    synchronized Optional<Tally> finish() {
        return ++finished < ofThreads.size()
                ? Optional.empty()
                : ofThreads.stream().map(Events::offered).reduce(Tally::plus);
    }
}
