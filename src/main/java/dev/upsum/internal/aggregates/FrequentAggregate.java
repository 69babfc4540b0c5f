package dev.upsum.internal.aggregates;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.KeyOrder;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * {@code Aggregates.mostFrequent} and {@code heaviest}.
 *
 * @param <T> the offered value
 * @param <I> its item
 * @param <F> an item with its bounds
 */
@SuppressWarnings("unchecked") // A state holds only this aggregate's items.
public final class FrequentAggregate<T, I, F> implements Aggregate<T, HeavyItems, List<F>> {
    /** Makes a public result. */
    public interface Bounded<I, F> {
        F of(I item, long atLeast, long atMost);
    }

    /** How a value becomes an item and a weight. */
    public record Weighing<T, I>(Function<? super T, ? extends I> item, ToLongFunction<? super T> weight) {
        public Weighing {
            requireNonNull(item, "item");
            requireNonNull(weight, "weight");
        }
    }

    private final int capacity;
    private final @Nullable Weighing<T, I> weighing;
    private final @Nullable StateCodec<I> items;
    private final Bounded<I, F> bounded;

    /** With no weighing, each value is an item of weight 1. */
    public FrequentAggregate(
            int capacity, @Nullable Weighing<T, I> weighing, @Nullable StateCodec<I> items, Bounded<I, F> bounded) {
        if (capacity < 1) {
            throw new IllegalArgumentException("capacity must be at least 1, but was " + capacity
                    + "; pass the number of items to count for each key, such as 100 times as many as you will show");
        }
        this.capacity = capacity;
        this.weighing = weighing;
        this.items = items;
        this.bounded = bounded;
        // A class whose initializer meets a full heap is lost for good, so these must not wait for an offer.
        create().add(this, 1);
    }

    @Override
    public HeavyItems create() {
        return new HeavyItems(capacity);
    }

    @Override
    public HeavyItems add(HeavyItems state, T value) {
        requireNonNull(value, "value");
        Object item = weighing == null ? value : requireNonNull(weighing.item.apply(value), "an item must not be null");
        long weight = weighing == null ? 1 : weighing.weight.applyAsLong(value);
        if (weight < 0) {
            throw new IllegalArgumentException("heaviest needs weights from 0 up, but was given " + weight + " for "
                    + item + "; leave such events out, or sum them by key");
        } else if (weight > 0) {
            state.add(item, weight);
        }
        return state;
    }

    @Override
    public HeavyItems combine(HeavyItems into, HeavyItems from) {
        into.addAll(from);
        return into;
    }

    @Override
    public List<F> finish(HeavyItems state) {
        if (state.hasOverflowed()) {
            throw new ArithmeticException("the weights of " + this + " sum to more than " + Long.MAX_VALUE
                    + ", which is the most that a long holds; weigh in a larger unit");
        }
        int[] lightestFirst = IntStream.range(0, state.size()).toArray();
        IntArrays.mergeSort(lightestFirst, (left, right) -> {
            int byWeight = Long.compare(state.atLeast(left), state.atLeast(right));
            int byItem = byWeight != 0 ? byWeight : KeyOrder.compare(state.item(right), state.item(left));
            return byItem != 0 ? byItem : Integer.compare(right, left);
        });
        List<F> listed = new ArrayList<>(lightestFirst.length);
        long atMost = 0;
        for (int number : lightestFirst) {
            // So both bounds are in order. The range is no wider than that of the lighter item which raised it.
            atMost = Math.max(atMost, state.atMost(number));
            listed.add(bounded.of((I) state.item(number), state.atLeast(number), atMost));
        }
        Collections.reverse(listed);
        return List.copyOf(listed);
    }

    @Override
    public boolean commutative() {
        return true;
    }

    @Override
    public Optional<StateCodec<HeavyItems>> codec() {
        return Optional.ofNullable(items)
                .map(codec -> StateCodec.of(
                        "upsum." + name() + ":" + codec.name(),
                        state -> toBytes(state, codec),
                        bytes -> fromBytes(bytes, codec)));
    }

    private byte[] toBytes(HeavyItems state, StateCodec<I> codec) {
        ByteOutput out = new ByteOutput();
        state.write(out, item -> codec.toBytes((I) item));
        return out.toByteArray();
    }

    private HeavyItems fromBytes(byte[] bytes, StateCodec<I> codec) {
        ByteInput in = new ByteInput(bytes);
        HeavyItems state = HeavyItems.read(capacity, in, codec::fromBytes);
        in.requireEnd();
        return state;
    }

    private String name() {
        return (weighing == null ? "mostFrequent(" : "heaviest(") + capacity + ")";
    }

    /** As with measures, the functions do not count, since no two method references are equal. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof FrequentAggregate<?, ?, ?> that
                && name().equals(that.name())
                && Objects.equals(items, that.items);
    }

    @Override
    public int hashCode() {
        return capacity;
    }

    @Override
    public String toString() {
        return items == null ? name() : name() + " of " + items.name();
    }
}
