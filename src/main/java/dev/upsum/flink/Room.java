package dev.upsum.flink;

import java.io.Serializable;

/**
 * How many partial states the local step may hold. Where keys hardly repeat, a large table only costs cache misses and garbage that grows
 * old. So it then keeps a small one, which still catches a hot key, and tries the large one again from time to time. Not thread-safe.
 */
final class Room implements Serializable {
    static final int SMALL = 256;

    /** How many times {@code maxPartials} go through the small table before the large one is tried again. */
    static final int PATIENCE = 16;

    /** Below this, what is saved after the shuffle no longer pays for the table. */
    private static final double WORTHWHILE_EVENTS_A_PARTIAL = 1.25;

    private static final long serialVersionUID = 1L;

    private final int maxPartials;
    private boolean isSmall;
    private long events;
    private long partials;

    Room(int maxPartials) {
        this.maxPartials = maxPartials;
    }

    void noteEvent() {
        events++;
    }

    void notePartial() {
        if (++partials > (isSmall ? (long) PATIENCE * maxPartials : maxPartials)) {
            isSmall = !isSmall && events < WORTHWHILE_EVENTS_A_PARTIAL * partials;
            events = 0;
            partials = 0;
        }
    }

    int size() {
        return isSmall ? Math.min(SMALL, maxPartials) : maxPartials;
    }
}
