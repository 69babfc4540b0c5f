package dev.upsum.store;

import static java.util.Objects.requireNonNull;

import dev.upsum.KeyCodec;
import dev.upsum.KeyColumn;
import dev.upsum.TimeBuckets;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * For authors of stores: the conditions of a {@link Selection}, so that all stores take and refuse the same. Columns go by their place
 * in {@link KeyCodec#columns()}. Immutable and thread-safe.
 *
 * @param <K> the type of the keys
 */
public final class Criteria<K> {
    /** No bucket is further from the epoch, so an edge past this cuts none. */
    private static final long FURTHEST_SECONDS =
            Duration.ofDays(73_000_000L * 365).toSeconds();

    /** A column must have a value, which is null or of {@linkplain KeyColumn.Type#valueClass its class}. */
    public record Condition(int column, @Nullable Object value) {}

    /** A bucket must start at or after {@code from}, and before {@code to}. */
    public record Range(Instant from, Instant to) {
        /** Whether a bucket with this start is in the range. */
        public boolean contains(Instant start) {
            return !start.isBefore(from) && start.isBefore(to);
        }
    }

    private final KeyCodec<K> keys;
    private final @Nullable TimeBuckets buckets;
    private final List<Condition> conditions;
    private final @Nullable Range range;

    private Criteria(
            KeyCodec<K> keys, @Nullable TimeBuckets buckets, List<Condition> conditions, @Nullable Range range) {
        this.keys = keys;
        this.buckets = buckets;
        this.conditions = List.copyOf(conditions);
        this.range = range;
    }

    /**
     * No conditions.
     *
     * @param buckets those of the store; null if it has none or does not know them, and then any edge is taken
     */
    public static <K> Criteria<K> all(KeyCodec<K> keys, @Nullable TimeBuckets buckets) {
        return new Criteria<>(requireNonNull(keys, "keys"), buckets, List.of(), null);
    }

    /** As {@link Selection#where}. */
    public Criteria<K> where(String keyColumn, @Nullable Object value) {
        int column = indexOf(requireNonNull(keyColumn, "keyColumn"));
        if (keys.columns().get(column).isBucket() && value instanceof Instant start) {
            requireEdge(start);
        }
        List<Condition> more = new ArrayList<>(conditions);
        more.add(new Condition(column, keys.columns().get(column).valueOf(value)));
        return new Criteria<>(keys, buckets, more, range);
    }

    /** The time keeps the name {@code bucket}, so a field of that name answers to {@code key_bucket}. */
    private int indexOf(String name) {
        List<String> names = keys.columns().stream().map(KeyColumn::name).toList();
        if (names.contains(name)) {
            return names.lastIndexOf(name);
        } else if (name.equals("key_bucket") && names.indexOf("bucket") != names.lastIndexOf("bucket")) {
            return names.indexOf("bucket");
        }
        throw new IllegalArgumentException("the key has no column \"" + name + "\"; name one of " + names);
    }

    /** As {@link Selection#between}. */
    public Criteria<K> between(Instant from, Instant to) {
        int unused = bucketColumn();
        if (to.isBefore(from)) {
            throw new IllegalArgumentException(
                    "the range ends at " + to + ", before its start " + from + "; swap them");
        }
        requireEdge(from);
        requireEdge(to);
        Instant start = range != null && range.from.isAfter(from) ? range.from : from;
        Instant end = range != null && range.to.isBefore(to) ? range.to : to;
        return new Criteria<>(keys, buckets, conditions, new Range(start, end.isBefore(start) ? start : end));
    }

    private void requireEdge(Instant edge) {
        if (buckets != null
                && Math.abs(edge.getEpochSecond()) < FURTHEST_SECONDS
                && !buckets.startOf(edge).equals(edge)) {
            throw new IllegalArgumentException("the edge " + edge + " cuts a bucket of [" + buckets
                    + "], whose events cannot be told apart; pass " + buckets.startOf(edge) + " or "
                    + buckets.endOf(edge));
        }
    }

    /** What {@link #where} has asked for. */
    public List<Condition> conditions() {
        return conditions;
    }

    /** What all calls of {@link #between} have in common; empty if there was none. */
    public Optional<Range> range() {
        return Optional.ofNullable(range);
    }

    /** Whether there is no condition and no range, so that the overflow is selected. */
    public boolean selectsAll() {
        return conditions.isEmpty() && range == null;
    }

    /** Whether a key is selected. */
    public boolean matches(K key) {
        List<@Nullable Object> values = keys.toColumns(key);
        return conditions.stream().allMatch(wanted -> Objects.equals(values.get(wanted.column), wanted.value))
                && (range == null || range.contains((Instant) requireNonNull(values.get(bucketColumn()))));
    }

    /** Refuses as {@link Selection#delete} does. */
    public void requireCondition() {
        if (selectsAll()) {
            throw new IllegalStateException(
                    "a delete with no condition would empty the store; call where(...) or between(...) first");
        }
    }

    /**
     * The column of the time.
     *
     * @throws IllegalStateException if the keys have no time buckets
     */
    public int bucketColumn() {
        int last = keys.columns().size() - 1;
        if (!keys.columns().get(last).isBucket()) {
            throw new IllegalStateException(
                    keys + " has no time buckets; store a time series, with KeyCodec.bucketed(keys)");
        }
        return last;
    }

    /** The key's column for each of a group's. It refuses a group as {@link Selection#groupBy} does. */
    public List<Integer> columnsOf(KeyCodec<?> group) {
        List<Integer> columns = new ArrayList<>();
        for (KeyColumn wanted : group.columns()) {
            int column = indexOf(wanted.name());
            if (keys.columns().get(column).type() != wanted.type()) {
                throw new IllegalArgumentException("the group has the field [" + wanted + "], but the key has ["
                        + keys.columns().get(column) + "]; give the field the key's type");
            }
            columns.add(column);
        }
        return List.copyOf(columns);
    }
}
