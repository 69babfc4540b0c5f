package dev.upsum.internal.codec;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.hll.HllKind;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ToLongFunction;

/** Hashes the encoding of keys, since their own hash codes may be weak, and differ between JVMs. One thread. */
public final class KeyHasher<K> {
    private static final long PRIME = (1L << 61) - 1;
    private static final int BYTES_PER_TERM = 7;

    private final KeyForm form;
    private final ToLongFunction<ByteOutput> function;
    private final ByteOutput encoding = new ByteOutput();

    private KeyHasher(KeyForm form, ToLongFunction<ByteOutput> function) {
        this.form = form;
        this.function = function;
    }

    /** MurmurHash3, which is alike in every JVM and release. */
    public static <K> KeyHasher<K> stable(KeyForm form) {
        return new KeyHasher<>(form, bytes -> HllKind.hashBytes(bytes.array(), bytes.size()));
    }

    /** A hash that no input can be made to collide in. MurmurHash3 has collisions that hold for every seed. */
    public static <K> KeyHasher<K> random(KeyForm form) {
        long point = ThreadLocalRandom.current().nextLong(2, PRIME);
        return new KeyHasher<>(form, bytes -> polynomial(bytes.array(), bytes.size(), point));
    }

    public long hash(K key) {
        encoding.clear();
        form.write(requireNonNull(key, "key"), encoding);
        return function.applyAsLong(encoding);
    }

    /** The length and the bytes are the coefficients. Two polynomials of degree n agree at no more than n points. */
    private static long polynomial(byte[] bytes, int length, long point) {
        long hash = timesModPrime(length, point);
        int at = 0;
        while (at < length) {
            long term = 0;
            for (int end = at + Math.min(BYTES_PER_TERM, length - at); at < end; at++) {
                term = (term << Byte.SIZE) | (bytes[at] & 0xFF);
            }
            hash = timesModPrime(hash + term, point);
        }
        return hash;
    }

    /** For {@code a} below 2^62 and {@code b} below 2^61. The result is congruent, and at most {@code PRIME + 3}. */
    private static long timesModPrime(long a, long b) {
        long low = a * b;
        long folded = (low & PRIME) + ((Math.multiplyHigh(a, b) << 3) | (low >>> 61));
        return (folded & PRIME) + (folded >>> 61);
    }
}
