package dev.upsum.internal.aggregates;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** {@code Aggregates.list}. */
public record ListAggregate<T>(
        ValueLimit maxValues, @Nullable StateCodec<T> values) implements Aggregate<T, List<T>, List<T>>, Limited {
    @Override
    public List<T> create() {
        return new ArrayList<>();
    }

    @Override
    public List<T> add(List<T> state, T value) {
        requireNonNull(value, "value");
        maxValues.requireRoomFor(state.size() + 1L);
        state.add(value);
        return state;
    }

    @Override
    public List<T> combine(List<T> into, List<T> from) {
        maxValues.requireRoomFor((long) into.size() + from.size());
        into.addAll(from);
        return into;
    }

    @Override
    public List<T> finish(List<T> state) {
        return List.copyOf(state);
    }

    @Override
    public Optional<StateCodec<List<T>>> codec() {
        return ValueListCodec.of("list", values, state -> state, stored -> combine(create(), stored));
    }
}
