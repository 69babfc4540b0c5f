package dev.upsum.internal.aggregates;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.io.ByteInput;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** {@code Aggregates.valueAtMin} and {@code Aggregates.valueAtMax}. The state is immutable, so it can be shared. */
public record ExtremeAggregate<T>(
        Comparator<? super T> order,
        boolean greatest,
        @Nullable StateCodec<T> values) implements Aggregate<T, Optional<T>, Optional<T>> {
    public ExtremeAggregate {
        requireNonNull(order, "order");
    }

    @Override
    public Optional<T> create() {
        return Optional.empty();
    }

    @Override
    public Optional<T> add(Optional<T> state, T value) {
        requireNonNull(value, "value");
        // A first value is compared with itself, so that one the order cannot handle is refused now.
        int comparison = order.compare(value, state.orElse(value));
        return state.isEmpty() || (greatest ? comparison > 0 : comparison < 0) ? Optional.of(value) : state;
    }

    @Override
    public Optional<T> combine(Optional<T> into, Optional<T> from) {
        return from.isEmpty() ? into : add(into, from.get());
    }

    @Override
    public Optional<T> finish(Optional<T> state) {
        return state;
    }

    @Override
    public Optional<StateCodec<Optional<T>>> codec() {
        return ValueListCodec.of(
                greatest ? "valueAtMax" : "valueAtMin",
                values,
                state -> state.stream().toList(),
                this::restore);
    }

    private Optional<T> restore(List<T> stored) {
        if (stored.size() > 1) {
            throw ByteInput.damaged("an extreme is one value, not " + stored.size());
        }
        return combine(create(), stored.stream().findFirst());
    }
}
