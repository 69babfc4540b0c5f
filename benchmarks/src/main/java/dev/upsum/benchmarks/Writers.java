package dev.upsum.benchmarks;

import java.nio.file.Path;
import java.util.Optional;

/** The threads that offer, and the {@code java} program that runs them unless it is this one. */
record Writers(int count, boolean virtual, Optional<Path> java) {
    static Writers platform(int count) {
        return new Writers(count, false, Optional.empty());
    }

    /** Whether they have to take turns, which JMH's own threads cannot measure. */
    boolean crowded() {
        return virtual || count > Runtime.getRuntime().availableProcessors();
    }

    String label() {
        return count + (virtual ? " virtual" : "") + (count == 1 ? " thread" : " threads");
    }
}
