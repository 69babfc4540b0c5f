package dev.upsum;

import dev.upsum.internal.table.Table;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How the keys of a snapshot map to a table's word and object, and to a time bucket. */
interface KeyShape<K> {
    boolean hasObject();

    long word(K key);

    @Nullable
    Object object(K key);

    /** The start of the key's bucket, or {@link Timeline#UNTIMED}. */
    default long millis(K key) {
        return Timeline.UNTIMED;
    }

    K key(long word, @Nullable Object object, long millis);

    static long wordOf(Object key) {
        return Table.wordOf(Objects.requireNonNull(key, "a key must not be null"));
    }

    /** Long keys, which need no object. */
    final class Longs implements KeyShape<Long> {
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
        public Long key(long word, @Nullable Object object, long millis) {
            return word;
        }
    }

    /** Keys of any type. */
    final class Any<K> implements KeyShape<K> {
        @Override
        public boolean hasObject() {
            return true;
        }

        @Override
        public long word(K key) {
            return wordOf(key);
        }

        @Override
        public Object object(K key) {
            return key;
        }

        @Override
        @SuppressWarnings("unchecked")
        public K key(long word, @Nullable Object object, long millis) {
            return (K) Objects.requireNonNull(object);
        }
    }

    /** Keys of any type, in the buckets of a time series. */
    final class Bucketed<K> implements KeyShape<Bucket<K>> {
        @Override
        public boolean hasObject() {
            return true;
        }

        @Override
        public long word(Bucket<K> key) {
            return wordOf(key.key());
        }

        @Override
        public Object object(Bucket<K> key) {
            return key.key();
        }

        @Override
        public long millis(Bucket<K> key) {
            return TimeBuckets.eventMillis(key.start());
        }

        @Override
        @SuppressWarnings("unchecked")
        public Bucket<K> key(long word, @Nullable Object object, long millis) {
            return new Bucket<>((K) Objects.requireNonNull(object), Instant.ofEpochMilli(millis));
        }
    }
}
