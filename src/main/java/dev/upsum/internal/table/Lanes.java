package dev.upsum.internal.table;

import java.util.concurrent.ThreadLocalRandom;

/** Gives each thread a lane without keeping anything per thread. Racy on purpose: any lane is correct. */
final class Lanes {
    private static final int GROUPS = 256;

    private final byte[] laneOfGroup = new byte[GROUPS];
    private final int count;

    Lanes(int count) {
        this.count = count;
        for (int group = 0; group < GROUPS; group++) {
            laneOfGroup[group] = (byte) (group % count);
        }
    }

    int current() {
        return laneOfGroup[group()];
    }

    /** Moves the calling thread, which has met another in its lane. */
    void change() {
        laneOfGroup[group()] = (byte) ThreadLocalRandom.current().nextInt(count);
    }

    private static int group() {
        return (int) Thread.currentThread().getId() & (GROUPS - 1);
    }
}
