package dev.upsum.benchmarks.offers;

import dev.upsum.WhenFull;

/** A bound on the keys held. */
record Cap(long maxKeys, WhenFull whenFull) {
    static final Cap NONE = new Cap(0, WhenFull.FOLD);

    boolean applies() {
        return maxKeys > 0;
    }
}
