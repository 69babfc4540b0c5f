package dev.upsum.internal.aggregates;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.parts.StateBytes;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;

/** A user's aggregate as a kind of state. */
public final class CustomType<T, S, R> extends StateType<R> {
    private final Aggregate<T, S, R> aggregate;
    public final CustomFormat<T, S> rows;

    public CustomType(Aggregate<T, S, R> aggregate) {
        this(aggregate, new CustomFormat<>(aggregate));
    }

    private CustomType(Aggregate<T, S, R> aggregate, CustomFormat<T, S> rows) {
        super(rows, aggregate);
        this.aggregate = aggregate;
        this.rows = rows;
    }

    @Override
    public R finish(Row state) {
        return aggregate.finish(rows.stateOf(state));
    }

    /** Of an aggregate that has a codec. */
    public StateBytes asBytes() {
        StateCodec<S> codec = aggregate.codec().orElseThrow();
        return new StateBytes(
                "of(" + codec.name() + ")",
                rows,
                (row, out) -> rows.write(row, codec, out),
                in -> rows.read(codec, in));
    }

    /** Most aggregates have no settings and no {@code equals}; two instances of such a class are one aggregate. */
    @Override
    public boolean matches(StateType<?> other) {
        Class<?> type = settings.getClass();
        try {
            return super.matches(other)
                    || (type == other.settings.getClass()
                            && type.getMethod("equals", Object.class).getDeclaringClass() == Object.class);
        } catch (NoSuchMethodException impossible) {
            throw new LinkageError("every class has equals", impossible);
        }
    }
}
