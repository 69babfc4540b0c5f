package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An item of {@link Aggregates#mostFrequent} or {@link Aggregates#heaviest}, with bounds on its true count or weight. Immutable and
 * thread-safe, if the item is. Jackson writes it as {@code {"item": ..., "atLeast": ..., "atMost": ...}}.
 *
 * @param <T> the item
 */
public final class Frequent<T> {
    private final T item;
    private final long atLeast;
    private final long atMost;

    Frequent(T item, long atLeast, long atMost) {
        this.item = item;
        this.atLeast = atLeast;
        this.atMost = atMost;
    }

    /** An object that was offered. */
    public T item() {
        return item;
    }

    /** What it has had while it was being counted. That is all of it, if it was common from the start in every part that was merged. */
    public long atLeast() {
        return atLeast;
    }

    /** With the most that it can have had while it was not being counted. */
    public long atMost() {
        return atMost;
    }

    @JsonValue
    Map<String, Object> toJson() {
        Map<String, Object> map = new LinkedHashMap<>();
        map.put("item", item);
        map.put("atLeast", atLeast);
        map.put("atMost", atMost);
        return map;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Frequent<?> that
                && item.equals(that.item)
                && atLeast == that.atLeast
                && atMost == that.atMost;
    }

    @Override
    public int hashCode() {
        return Objects.hash(item, atLeast, atMost);
    }

    @Override
    public String toString() {
        return item + "=" + atLeast + (atLeast == atMost ? "" : ".." + atMost);
    }
}
