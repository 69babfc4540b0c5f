package dev.upsum;

import dev.upsum.internal.table.Row;

/** A user's aggregate as a kind of state. */
final class CustomAlgebra<T, S, R> extends Algebra<R> {
    final Aggregate<T, S, R> aggregate;
    final CustomFormat<T, S> rows;

    CustomAlgebra(Aggregate<T, S, R> aggregate) {
        this(aggregate, new CustomFormat<>(aggregate));
    }

    private CustomAlgebra(Aggregate<T, S, R> aggregate, CustomFormat<T, S> rows) {
        super(rows, aggregate);
        this.aggregate = aggregate;
        this.rows = rows;
    }

    @Override
    R finish(Row state) {
        return aggregate.finish(rows.stateOf(state));
    }

    /** Most aggregates have no settings and no {@code equals}; two instances of such a class are one aggregate. */
    @Override
    boolean matches(Algebra<?> other) {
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
