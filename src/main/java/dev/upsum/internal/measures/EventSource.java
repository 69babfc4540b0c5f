package dev.upsum.internal.measures;

import dev.upsum.internal.table.SpelledEvent;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Arrays;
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

    /** Keeps the words of one room from the cache line of the next. */
    private static final int GAP_WORDS = 8;

    /** One measure's functions, and where their results go. */
    record Step(Slot slot, Speller<Object> speller) {}

    /** Room for one event. */
    public static final class Room extends SpelledEvent {
        private static final VarHandle TAKEN = takenField();

        private volatile boolean taken;

        private Room(int words, int values) {
            super(new long[words + GAP_WORDS], new Object[values]);
        }

        private static VarHandle takenField() {
            try {
                return MethodHandles.lookup().findVarHandle(Room.class, "taken", boolean.class);
            } catch (ReflectiveOperationException impossible) {
                throw new LinkageError("taken", impossible);
            }
        }

        public void giveBack() {
            if (values.length > 0) {
                Arrays.fill(values, null);
            }
            TAKEN.setRelease(this, false);
        }
    }

    /** How many words an event has; at least one. */
    public final int words;

    private final int values;
    private final Step[] steps;

    /** Racy on purpose: a room's arrays are final, and one that is overwritten here is only used once. */
    private final @Nullable Room[] rooms = new Room[ROOMS];

    EventSource(List<Step> steps, boolean hasValues) {
        this.steps = steps.toArray(Step[]::new);
        this.words = Math.max(
                1,
                steps.stream().mapToInt(step -> step.slot.kind().eventWords()).sum());
        this.values = hasValues ? words : 0;
        // Neither a class's initializer nor the linking of a call may first meet a full stack.
        take().giveBack();
    }

    /** Follow it with {@link Room#giveBack}. */
    public Room take() {
        int home = (int) Thread.currentThread().getId();
        Room room = rooms[home & (ROOMS - 1)];
        return room != null && Room.TAKEN.compareAndSet(room, false, true) ? room : takeAny(home);
    }

    private Room takeAny(int home) {
        for (int i = 0; i < ROOMS; i++) {
            Room room = rooms[(home + i) & (ROOMS - 1)];
            if (room == null) {
                room = new Room(words, values);
                rooms[(home + i) & (ROOMS - 1)] = room;
            }
            if (!room.taken && Room.TAKEN.compareAndSet(room, false, true)) {
                return room;
            }
        }
        return new Room(words, values);
    }

    /** Throws {@link IllegalArgumentException} if a measure refuses the event, or a function of one throws. */
    public void spell(Object event, SpelledEvent to) {
        to.skipped = 0;
        to.exactValues = 0;
        for (Step step : steps) {
            try {
                step.speller.spell(event, to, step.slot.from());
            } catch (Exception e) {
                throw step.slot.refusal(e);
            }
        }
    }
}
