package dev.upsum;

import org.jspecify.annotations.Nullable;

/**
 * One step of a {@link Fanout}. A view's link takes what it needs from the event and checks it, calls the next link, and
 * records only when that returns. So every check comes before any recording, and the parts wait on the stack, where
 * they need no allocation.
 */
interface Link<E> {
    /**
     * Throws if the event is invalid, and then nothing is recorded.
     *
     * @return what an aggregator threw while recording, or null
     */
    @Nullable
    RuntimeException pass(E event);

    @SuppressWarnings("ReferenceEquality") // An exception cannot suppress itself.
    static RuntimeException both(@Nullable RuntimeException first, RuntimeException second) {
        if (first == null || first == second) {
            return second;
        }
        first.addSuppressed(second);
        return first;
    }
}
