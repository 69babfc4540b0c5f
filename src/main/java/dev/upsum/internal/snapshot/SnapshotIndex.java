package dev.upsum.internal.snapshot;

import dev.upsum.Bucket;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A map from the keys of a snapshot. A {@link Bucket} is filed by its start and then by its own key, because it is not
 * comparable, and a hash map could only scan those whose hash codes are equal. One writer, then any number of readers.
 */
final class SnapshotIndex<V> {
    private final Map<@Nullable Object, V> plain = new HashMap<>();
    private final Map<Instant, Map<@Nullable Object, V>> byStart = new HashMap<>();

    @Nullable
    V get(@Nullable Object key) {
        if (!(key instanceof Bucket<?> bucket)) {
            return plain.get(key);
        }
        Map<@Nullable Object, V> ofStart = byStart.get(bucket.start());
        return ofStart == null ? null : ofStart.get(bucket.key());
    }

    @Nullable
    V putIfAbsent(Object key, V value) {
        return key instanceof Bucket<?> bucket
                ? byStart.computeIfAbsent(bucket.start(), start -> new HashMap<>())
                        .putIfAbsent(bucket.key(), value)
                : plain.putIfAbsent(key, value);
    }
}
