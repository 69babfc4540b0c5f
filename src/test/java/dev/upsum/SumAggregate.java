package dev.upsum;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** Adds up a number of each value. Its state changes in place with no synchronization, so that any sharing loses updates. */
class SumAggregate<T> implements Aggregate<T, long[], Long> {
    private final ToLongFunction<T> number;

    SumAggregate(ToLongFunction<T> number) {
        this.number = number;
    }

    @Override
    public long[] create() {
        return new long[1];
    }

    @Override
    public long[] add(long[] state, T value) {
        state[0] += number.applyAsLong(value);
        return state;
    }

    @Override
    public long[] combine(long[] into, long[] from) {
        into[0] += from[0];
        return into;
    }

    @Override
    public Long finish(long[] state) {
        return state[0];
    }

    @Override
    public boolean commutative() {
        return true;
    }

    @Override
    public Optional<StateCodec<long[]>> codec() {
        return Optional.of(StateCodec.of(
                "lengths", state -> ByteBuffer.allocate(8).putLong(state[0]).array(), bytes ->
                        new long[] {ByteBuffer.wrap(bytes).getLong()}));
    }
}
