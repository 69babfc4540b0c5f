package dev.upsum;

import com.dynatrace.hash4j.hashing.Hasher64;
import dev.upsum.internal.io.ByteOutput;

/** Hashes the encoding of keys, which, unlike their own hash codes, is strong and alike in every JVM. One thread. */
final class KeyHasher<K> {
    private final KeyCodec<K> codec;
    private final Hasher64 hasher;
    private final ByteOutput encoding = new ByteOutput();

    KeyHasher(KeyCodec<K> codec, Hasher64 hasher) {
        this.codec = codec;
        this.hasher = hasher;
    }

    long hash(K key) {
        encoding.clear();
        codec.write(key, encoding);
        return hasher.hashBytesToLong(encoding.array(), 0, encoding.size());
    }
}
