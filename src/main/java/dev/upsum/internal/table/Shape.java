package dev.upsum.internal.table;

import java.util.function.Consumer;

/**
 * What all tables of one aggregator have in common.
 *
 * @param objectKeys whether a key is an object and its hash code, rather than the word alone
 * @param retains whether rows keep what was drained from them
 * @param maxKeys the most rows in one {@link Generation}
 * @param onNewKey sees each object key that has no row, with no lock of the table held
 */
public record Shape(
        RowFormat format, boolean objectKeys, boolean retains, long maxKeys, Tuning tuning, Consumer<Object> onNewKey) {
    public static final long UNLIMITED = Long.MAX_VALUE;

    /**
     * Whether the retained part takes each event as it is offered, and so holds the undrained ones too. A state that can
     * refuse an event must do so to its offer's face, not later to a drain.
     */
    boolean retainsAtOnce() {
        return retains && format.mayRefuse();
    }

    int refWidth() {
        return format.refCount + (retains ? 1 : 0) + (objectKeys ? 1 : 0);
    }
}
