package dev.upsum.internal.snapshot;

import dev.upsum.Bucket;
import dev.upsum.internal.table.TableSettings;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How the keys of a snapshot map to a table's word and object, and to a time bucket. */
public interface KeyType<K> {
    boolean hasObject();

    long word(K key);

    @Nullable
    Object object(K key);

    /** The start of the key's bucket, or null. */
    default @Nullable Instant start(K key) {
        return null;
    }

    K key(long word, @Nullable Object object, long bucketStart);

    /** Long keys, which need no object. */
    final class Longs implements KeyType<Long> {
        @Override
        public boolean hasObject() {
            return false;
        }

        @Override
        public long word(Long key) {
            return key;
        }

        @Override
        public @Nullable Object object(Long key) {
            return null;
        }

        @Override
        public Long key(long word, @Nullable Object object, long bucketStart) {
            return word;
        }
    }

    /** Keys of any type. */
    final class Any<K> implements KeyType<K> {
        @Override
        public boolean hasObject() {
            return true;
        }

        @Override
        public long word(K key) {
            return TableSettings.wordOf(key);
        }

        @Override
        public Object object(K key) {
            return key;
        }

        @Override
        @SuppressWarnings("unchecked")
        public K key(long word, @Nullable Object object, long bucketStart) {
            return (K) Objects.requireNonNull(object);
        }
    }

    /** Keys of any type, in the buckets of a time series. */
    final class Bucketed<K> implements KeyType<Bucket<K>> {
        @Override
        public boolean hasObject() {
            return true;
        }

        @Override
        public long word(Bucket<K> key) {
            return TableSettings.wordOf(key.key());
        }

        @Override
        public Object object(Bucket<K> key) {
            return key.key();
        }

        @Override
        public Instant start(Bucket<K> key) {
            return key.start();
        }

        @Override
        @SuppressWarnings("unchecked")
        public Bucket<K> key(long word, @Nullable Object object, long bucketStart) {
            return new Bucket<>((K) Objects.requireNonNull(object), Instant.ofEpochMilli(bucketStart));
        }
    }
}
