package dev.upsum.internal.table;

import java.util.concurrent.ThreadLocalRandom;

/** Gives each thread a lane without keeping anything per thread. Racy on purpose: any lane is correct. */
final class Lanes {
    private static final int GROUPS = 256;

    /** How far each group of threads has moved from the lane that its ids give it. */
    private final byte[] moves = new byte[GROUPS];

    private final int mask;

    Lanes(int count) {
        this.mask = count - 1;
    }

    int current() {
        int group = group();
        return (group + moves[group]) & mask;
    }

    /** Moves the calling thread, which has met another in its lane. */
    void change() {
        moves[group()] = (byte) ThreadLocalRandom.current().nextInt();
    }

    private static int group() {
        return (int) Thread.currentThread().getId() & (GROUPS - 1);
    }
}
