package dev.upsum.internal.engine;

import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * The tables that the next drain takes: one for each time bucket, and one for events with no time, which is all that an
 * aggregator without buckets uses. Thread-safe; its monitor is the innermost of all locks.
 */
final class Timeline {
    private static final int MOST_CACHED = 1 << 18;

    final Table untimed;

    private final TableSettings settings;
    private final ConcurrentSkipListMap<Long, Table> buckets = new ConcurrentSkipListMap<>();

    /** Each table at its number. */
    private volatile @Nullable Table[] numbered;

    private volatile int tableCount = 1;

    /**
     * Finds a bucket without boxing or calendar arithmetic. Each stretch of one usual width has two entries: the bucket
     * that it starts in, and the one that starts in it. Entries race, as each is checked before use.
     */
    private volatile @Nullable Table[] cache = new Table[8];

    private volatile Table newest;
    private volatile long earliestEnd = Long.MAX_VALUE;

    Timeline(TableSettings settings, Table untimed) {
        this.settings = settings;
        this.untimed = untimed;
        this.numbered = new Table[] {untimed};
        this.newest = untimed;
    }

    /** The bucket that holds a time, if there is one. */
    @Nullable
    Table find(long millis, Boundaries boundaries) {
        Table likely = newest;
        return millis >= likely.start && millis < likely.end ? likely : search(millis, boundaries.widthMillis());
    }

    private @Nullable Table search(long millis, long width) {
        @Nullable Table[] cached = cache;
        long stretch = Math.floorDiv(millis, width);
        int entry = (int) (2 * stretch) & (cached.length - 1);
        for (int way = 0; way < 2; way++) {
            Table table = cached[entry + way];
            if (table != null && millis >= table.start && millis < table.end && !table.isRetired()) {
                return table;
            }
        }
        Map.Entry<Long, Table> floor = buckets.floorEntry(millis);
        if (floor == null || millis >= floor.getValue().end || floor.getValue().isRetired()) {
            return null;
        }
        cached[entry + (floor.getKey() <= stretch * width ? 0 : 1)] = floor.getValue();
        return floor.getValue();
    }

    Table numbered(int number) {
        return Objects.requireNonNull(numbered[number]);
    }

    /** Makes the bucket if it is missing. The caller holds a shard, so that no pause can overlook it. */
    synchronized Table open(Span span) {
        Table table = buckets.get(span.start());
        return table != null && !table.isRetired() ? table : add(new Table(settings, span.start(), span.end(), true));
    }

    synchronized Table add(Table table) {
        if (numbered.length == tableCount) {
            numbered = Arrays.copyOf(numbered, 2 * tableCount);
        }
        if (cache.length < Math.min(4L * tableCount, MOST_CACHED)) {
            cache = new Table[2 * cache.length];
        }
        table.number = tableCount;
        numbered[tableCount] = table;
        tableCount = table.number + 1;
        earliestEnd = Math.min(earliestEnd, table.end);
        // If this fails, what is left is an empty table that nobody finds.
        buckets.put(table.start, table);
        if (table.start > newest.start) {
            newest = table;
        }
        return table;
    }

    /** Retires a bucket, in a pause. It may renumber another. */
    synchronized void drop(Table table) {
        buckets.remove(table.start);
        if (!table.isRetired()) {
            retire(table);
        }
    }

    /** In a pause: drops the result of {@link #endingBy}, and empties the untimed table. It cannot fail. */
    synchronized void takeOut(List<Table> tables) {
        untimed.replace(settings.overflowShard(), null);
        for (int i = 1; i < tables.size(); i++) {
            if (!tables.get(i).isRetired()) {
                retire(tables.get(i));
            }
        }
        try {
            for (int i = 1; i < tables.size(); i++) {
                drop(tables.get(i));
            }
            tidy();
        } catch (VirtualMachineError noRoom) {
            // A retired table that is still listed has no rows, and is passed over until a later drain drops it.
        }
    }

    /** It allocates nothing. */
    private synchronized void retire(Table table) {
        table.retire();
        Table last = numbered(tableCount - 1);
        last.number = table.number;
        numbered[table.number] = last;
        tableCount = tableCount - 1;
        numbered[tableCount] = null;
        if (newest.isRetired()) {
            newest = untimed;
        }
    }

    /** Follows a run of {@link #drop}s. */
    synchronized void tidy() {
        Map.Entry<Long, Table> first = buckets.firstEntry();
        earliestEnd = first == null ? Long.MAX_VALUE : first.getValue().end;
        if (numbered.length > 4 * tableCount) {
            numbered = Arrays.copyOf(numbered, 2 * tableCount);
            cache = new Table[Math.min(MOST_CACHED, 8 * Integer.highestOneBit(tableCount))];
        }
    }

    /** In a pause. It allocates nothing. */
    void retireAll() {
        for (int number = 0; number < tableCount; number++) {
            numbered(number).retire();
        }
    }

    /** Every table, oldest first, after the untimed one. */
    List<Table> all() {
        return endingBy(Long.MAX_VALUE);
    }

    /** As {@link #all}, with no bucket that ends after this time. */
    List<Table> endingBy(long time) {
        List<Table> tables = new ArrayList<>();
        tables.add(untimed);
        for (Table table : buckets.values()) {
            if (table.end > time) {
                break;
            }
            tables.add(table);
        }
        return tables;
    }

    /** The buckets that start in {@code [from, to)}, oldest first. */
    Collection<Table> startingIn(long from, long to) {
        return buckets.subMap(from, to).values();
    }

    Collection<Table> newestFirst() {
        return buckets.descendingMap().values();
    }

    long earliestEnd() {
        return earliestEnd;
    }

    int bucketCount() {
        return tableCount - 1;
    }
}
