package dev.upsum.internal.aggregates;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.util.Optional;

/** {@code Aggregates.joining}. */
public record JoiningAggregate(String delimiter, ValueLimit maxValues)
        implements Aggregate<CharSequence, JoiningAggregate.Joined, String>, Limited {
    public static final class Joined {
        private final StringBuilder text = new StringBuilder();
        // The text alone cannot tell no values from one empty one, and only the second takes a delimiter.
        private int count;
    }

    @Override
    public Joined create() {
        return new Joined();
    }

    @Override
    public Joined add(Joined state, CharSequence value) {
        // Copied first: a sequence that throws half way must leave nothing behind.
        return append(state, requireNonNull(value, "value").toString(), 1);
    }

    @Override
    public Joined combine(Joined into, Joined from) {
        return from.count == 0 ? into : append(into, from.text, from.count);
    }

    private Joined append(Joined state, CharSequence text, int count) {
        maxValues.requireRoomFor((long) state.count + count);
        // In one step, so that a lack of memory cannot leave a delimiter behind.
        state.text.append(state.count > 0 ? delimiter + text : text);
        state.count += count;
        return state;
    }

    @Override
    public String finish(Joined state) {
        return state.text.toString();
    }

    @Override
    public Optional<StateCodec<Joined>> codec() {
        return Optional.of(StateCodec.of("upsum.joining:" + delimiter, JoiningAggregate::toBytes, this::fromBytes));
    }

    private static byte[] toBytes(Joined state) {
        ByteOutput out = new ByteOutput();
        out.writeUnsigned(state.count);
        out.writeString(state.text.toString());
        return out.toByteArray();
    }

    private Joined fromBytes(byte[] bytes) {
        ByteInput in = new ByteInput(bytes);
        int count = in.readAtMost(Integer.MAX_VALUE, "the number of joined values");
        String text = in.readString();
        in.requireEnd();
        if (count == 0 ? !text.isEmpty() : text.length() < (count - 1L) * delimiter.length()) {
            throw ByteInput.damaged(text.length() + " chars cannot be " + count + " joined values");
        }
        return append(create(), text, count);
    }
}
