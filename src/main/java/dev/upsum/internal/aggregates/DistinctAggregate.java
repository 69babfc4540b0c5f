package dev.upsum.internal.aggregates;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** {@code Aggregates.distinct}. */
public record DistinctAggregate<T>(
        ValueLimit maxValues, @Nullable StateCodec<T> values) implements Aggregate<T, Set<T>, Set<T>>, Limited {
    @Override
    public Set<T> create() {
        return new LinkedHashSet<>(2);
    }

    @Override
    public Set<T> add(Set<T> state, T value) {
        if (!state.contains(requireNonNull(value, "value"))) {
            maxValues.requireRoomFor(state.size() + 1L);
            state.add(value);
        }
        return state;
    }

    @Override
    public Set<T> combine(Set<T> into, Set<T> from) {
        if ((long) into.size() + from.size() > maxValues.maxValues()) {
            long unseen = from.stream().filter(value -> !into.contains(value)).count();
            maxValues.requireRoomFor(into.size() + unseen);
        }
        into.addAll(from);
        return into;
    }

    @Override
    public Set<T> finish(Set<T> state) {
        return Collections.unmodifiableSet(new LinkedHashSet<>(state));
    }

    @Override
    public Optional<StateCodec<Set<T>>> codec() {
        return ValueListCodec.of("distinct", values, state -> state, this::restore);
    }

    private Set<T> restore(List<T> stored) {
        maxValues.requireRoomFor(stored.size());
        Set<T> state = create();
        // A repeat is no damage, as a codec that loses detail can make two values one.
        state.addAll(stored);
        return state;
    }
}
