package dev.upsum.internal.aggregates;

import dev.upsum.StateCodec;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The stored form of every built-in state that is a sequence of the user's values. */
final class ValueListCodec {
    private ValueListCodec() {}

    /** Empty if there is no codec for the values. {@code stateOf} throws to refuse a list. */
    static <T, S> Optional<StateCodec<S>> of(
            String name,
            @Nullable StateCodec<T> values,
            Function<S, Collection<T>> valuesOf,
            Function<List<T>, S> stateOf) {
        if (values == null) {
            return Optional.empty();
        }
        return Optional.of(StateCodec.of(
                "upsum." + name + ":" + values.name(),
                state -> toBytes(valuesOf.apply(state), values),
                bytes -> stateOf.apply(fromBytes(bytes, values))));
    }

    private static <T> byte[] toBytes(Collection<T> values, StateCodec<T> codec) {
        ByteOutput out = new ByteOutput();
        out.writeUnsigned(values.size());
        for (T value : values) {
            out.writeBytes(codec.toBytes(value));
        }
        return out.toByteArray();
    }

    private static <T> List<T> fromBytes(byte[] bytes, StateCodec<T> codec) {
        ByteInput in = new ByteInput(bytes);
        int count = in.readCount(1);
        List<T> values = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            values.add(codec.fromBytes(in.readBytes()));
        }
        in.requireEnd();
        return values;
    }
}
