package dev.upsum.redis;

import java.util.List;

/** How many rows to take next, so that no script keeps the server long. It starts with one, as rows may be of any size. For one thread. */
final class Pace {
    private static final int MOST_ROWS = 500;
    private static final long CHARS_AT_A_TIME = 250_000;
    private static final int GROWTH = 8;

    private int rows = 1;

    int rows() {
        return rows;
    }

    void took(int taken, List<String> texts) {
        if (taken > 0) {
            long chars = texts.stream().mapToLong(String::length).sum();
            rows = (int) Math.max(1, Math.min(Math.min(MOST_ROWS, GROWTH * rows), CHARS_AT_A_TIME * taken / chars));
        }
    }

    /** Its rows may be far larger than those of the last. */
    void enterBucket() {
        rows = Math.min(rows, GROWTH);
    }

    /** Fewer rows are less likely to be changed by others meanwhile. */
    void slowDown(int taken) {
        rows = Math.max(1, taken / 2);
    }
}
