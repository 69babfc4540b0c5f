package dev.upsum.internal.measures;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What a row of measures reads as, in the order listed. It holds none of the user's functions, so that a serializer which goes by
 * fields, as Flink's does, can copy it. Immutable.
 */
public final class Results {
    /** A result that is worked out each time it is read. */
    interface Deferred {
        Object get();
    }

    /** In place of the result of a user's aggregate that threw, so that the others can still be read. */
    public record Failure(Exception cause) {
        /** Each read throws anew, and must still equal the last. */
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Failure that && cause.getClass() == that.cause.getClass();
        }

        @Override
        public int hashCode() {
            return cause.getClass().hashCode();
        }
    }

    public final long count;

    private final String[] names;
    private final String[] signatures;
    private final @Nullable Object[] values;

    Results(long count, String[] names, String[] signatures, @Nullable Object[] values) {
        this.count = count;
        this.names = names;
        this.signatures = signatures;
        this.values = values;
    }

    public int size() {
        return names.length;
    }

    /** -1 if there is no such measure. */
    public int indexOf(String name) {
        return Arrays.asList(names).indexOf(name);
    }

    public String name(int i) {
        return names[i];
    }

    /** See {@link Kind#signature}. */
    public String signature(int i) {
        return signatures[i];
    }

    /** A sum of longs that no long holds is a {@link java.math.BigInteger}. It may be a {@link Failure}. */
    public @Nullable Object value(int i) {
        return values[i] instanceof Deferred deferred ? deferred.get() : values[i];
    }
}
