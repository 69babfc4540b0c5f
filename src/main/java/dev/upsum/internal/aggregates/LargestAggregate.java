package dev.upsum.internal.aggregates;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.io.ByteInput;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** {@code Aggregates.largest}. */
public record LargestAggregate<T>(
        int n, Comparator<? super T> order, @Nullable StateCodec<T> values)
        implements Aggregate<T, LargestAggregate.Ranking<T>, List<T>> {
    private record Place<T>(T value, long arrival) {}

    public static final class Ranking<T> {
        // A tree, not a heap: it compares before it moves anything, so a comparator that throws does no harm.
        private final TreeSet<Place<T>> places;
        private long arrivals;

        private Ranking(Comparator<? super T> order) {
            places = new TreeSet<>((left, right) -> {
                int byValue = order.compare(right.value, left.value);
                return byValue != 0 ? byValue : Long.compare(left.arrival, right.arrival);
            });
        }
    }

    public LargestAggregate {
        requireNonNull(order, "order");
        if (n < 1) {
            throw new IllegalArgumentException(
                    "n must be at least 1, but was " + n + "; pass the number of values to keep for each key");
        }
    }

    @Override
    public Ranking<T> create() {
        return new Ranking<>(order);
    }

    @Override
    public Ranking<T> add(Ranking<T> state, T value) {
        requireNonNull(value, "value");
        if (state.places.size() < n || order.compare(value, state.places.last().value) > 0) {
            state.places.add(new Place<>(value, state.arrivals++));
            if (state.places.size() > n) {
                state.places.pollLast();
            }
        }
        return state;
    }

    @Override
    public Ranking<T> combine(Ranking<T> into, Ranking<T> from) {
        for (Place<T> place : from.places) {
            add(into, place.value);
        }
        return into;
    }

    @Override
    public List<T> finish(Ranking<T> state) {
        // An add that runs out of memory in pollLast leaves a place too many.
        return state.places.stream().limit(n).map(Place::value).toList();
    }

    @Override
    public Optional<StateCodec<Ranking<T>>> codec() {
        return ValueListCodec.of("largest(" + n + ")", values, this::finish, this::restore);
    }

    private Ranking<T> restore(List<T> stored) {
        Ranking<T> state = create();
        stored.forEach(value -> add(state, value));
        if (!finish(state).equals(stored)) {
            throw ByteInput.damaged(stored.size() + " values are not the " + n + " largest in this order");
        }
        return state;
    }
}
