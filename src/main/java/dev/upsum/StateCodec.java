package dev.upsum;

import static java.util.Objects.requireNonNull;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns the state of a custom aggregate, or a value in it, into bytes and back, so that it can be saved or sent to
 * another JVM.
 *
 * <p>Immutable. Its functions may be called from many threads at once. Codecs of the same name are equal.
 *
 * @param <S> the type of the state
 */
public final class StateCodec<S> {
    private final String name;
    private final Function<? super S, byte[]> toBytes;
    private final Function<byte[], ? extends S> fromBytes;

    private StateCodec(String name, Function<? super S, byte[]> toBytes, Function<byte[], ? extends S> fromBytes) {
        this.name = name;
        this.toBytes = toBytes;
        this.fromBytes = fromBytes;
    }

    /**
     * A codec from two functions. A stored snapshot adds the length and the checksum, so they need neither.
     *
     * @param name stored with every snapshot, which only a codec of the same name will read; change it when the bytes
     *     change their meaning
     * @param toBytes must not change the state
     * @param fromBytes returns a new state, and throws any unchecked exception to refuse the bytes
     * @throws IllegalArgumentException if the name is blank
     */
    public static <S> StateCodec<S> of(
            String name, Function<? super S, byte[]> toBytes, Function<byte[], ? extends S> fromBytes) {
        if (name.isBlank()) {
            throw new IllegalArgumentException(
                    "a codec's name must not be blank, but was \"" + name + "\"; pass one such as \"geo-mean/1\"");
        }
        return new StateCodec<>(name, requireNonNull(toBytes, "toBytes"), requireNonNull(fromBytes, "fromBytes"));
    }

    /** Stores values as {@code keys} does, for the built-in {@link Aggregates} that keep values. */
    public static <S> StateCodec<S> of(KeyCodec<S> keys) {
        return of(keys.shape(), keys::toBytes, keys::fromBytes);
    }

    /** The name that tells this codec's bytes from any other's. */
    public String name() {
        return name;
    }

    /** The bytes of a state, with no name, length or checksum. */
    public byte[] toBytes(S state) {
        return requireNonNull(toBytes.apply(state), "a state codec returned null for bytes");
    }

    /**
     * A new state from what {@link #toBytes} returned.
     *
     * @throws IllegalArgumentException if the codec's function throws, or returns null
     */
    public S fromBytes(byte[] bytes) {
        requireNonNull(bytes, "bytes");
        try {
            return requireNonNull(fromBytes.apply(bytes), "the codec returned null for a state");
        } catch (RuntimeException e) {
            throw new IllegalArgumentException(
                    "the codec \"" + name + "\" cannot read a state from " + bytes.length + " bytes: " + e, e);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof StateCodec<?> that && name.equals(that.name);
    }

    @Override
    public int hashCode() {
        return name.hashCode();
    }

    @Override
    public String toString() {
        return "StateCodec[" + name + "]";
    }
}
