package dev.upsum;

import org.jspecify.annotations.Nullable;

/**
 * One step of a {@link Fanout}. A view's step takes what it needs from the event and checks it, calls the next step, and
 * records only when that returns. So every check comes before any recording, and the parts wait on the stack, where
 * they need no allocation.
 */
interface FanoutStep<E> {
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
