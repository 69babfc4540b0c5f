package dev.upsum.internal.measures;

import static java.lang.invoke.MethodType.methodType;

import dev.upsum.internal.table.SpelledEvent;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the functions of a row's measures, with no lock held, and lends the room for their results. Thread-safe.
 *
 * <p>A thread takes the room at its id, or the next that is free. So it writes to a cache line of its own, and nothing is kept for
 * a thread that has left.
 */
public final class EventSource {
    private static final int ROOMS = 64;
    private static final MethodHandle RUN = runHandle();

    /** After so many calls HotSpot makes a class for a handle. */
    private static final int CALLS_TO_SPECIALIZE = 128;

    static {
        // Neither a class's initializer nor the linking of a call may first meet a full heap or stack.
        EventSource rehearsal = new EventSource(List.of(), false);
        for (int call = 0; call <= CALLS_TO_SPECIALIZE; call++) {
            SpelledEvent room = rehearsal.take();
            rehearsal.spell(room, room);
            room.giveBack();
        }
    }

    /** One measure's functions, and where their results go. */
    record Step(Slot slot, Speller<Object> speller) {
        void run(Object event, SpelledEvent to) {
            try {
                speller.spell(event, to, SpelledEvent.FROM + slot.from());
            } catch (Exception e) {
                throw slot.refusal(e);
            }
        }
    }

    /** How many words an event has; at least one. */
    public final int words;

    private final boolean hasValues;

    /** HotSpot compiles a handle that is called often with its parts as constants, and so inlines the user's functions. */
    private final MethodHandle steps;

    /** Racy on purpose: a room's arrays are final, and one that is overwritten here is only used once. */
    private final @Nullable SpelledEvent[] rooms = new SpelledEvent[ROOMS];

    EventSource(List<Step> steps, boolean hasValues) {
        this.steps = inTurn(steps);
        this.words = Math.max(
                1,
                steps.stream().mapToInt(step -> step.slot.kind().eventWords()).sum());
        this.hasValues = hasValues;
    }

    private static MethodHandle runHandle() {
        try {
            return MethodHandles.lookup()
                    .findVirtual(Step.class, "run", methodType(void.class, Object.class, SpelledEvent.class));
        } catch (ReflectiveOperationException impossible) {
            throw new LinkageError("run", impossible);
        }
    }

    private static MethodHandle inTurn(List<Step> steps) {
        if (steps.size() <= 1) {
            return steps.isEmpty()
                    ? MethodHandles.empty(RUN.type().dropParameterTypes(0, 1))
                    : RUN.bindTo(steps.get(0));
        }
        int half = steps.size() / 2;
        return MethodHandles.foldArguments(inTurn(steps.subList(half, steps.size())), inTurn(steps.subList(0, half)));
    }

    /** Follow it with {@link SpelledEvent#giveBack}. */
    public SpelledEvent take() {
        int home = (int) Thread.currentThread().getId();
        SpelledEvent room = rooms[home & (ROOMS - 1)];
        return room != null && room.tryTake() ? room : takeAny(home);
    }

    private SpelledEvent takeAny(int home) {
        for (int i = 0; i < ROOMS; i++) {
            SpelledEvent room = rooms[(home + i) & (ROOMS - 1)];
            if (room == null) {
                room = new SpelledEvent(words, hasValues);
                rooms[(home + i) & (ROOMS - 1)] = room;
            }
            if (room.tryTake()) {
                return room;
            }
        }
        return new SpelledEvent(words, hasValues);
    }

    /** Throws {@link IllegalArgumentException} if a measure refuses the event, or a function of one throws. */
    public void spell(Object event, SpelledEvent to) {
        try {
            steps.invokeExact(event, to);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable neither) {
            throw new IllegalArgumentException("a measure's function threw " + neither, neither);
        }
    }
}
