package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.SpelledEvent;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes a journal's changes again in an empty aggregator. Each goes where it went before, so no clock is read and nothing is
 * folded. It works in one pause, and leaves the aggregator empty if it fails.
 */
public final class Restorer {
    /** The journal has more than the aggregator's limits allow. */
    public static final class NoRoom extends RuntimeException {
        private static final long serialVersionUID = 1;

        NoRoom(String limit) {
            super("it has held more than " + limit
                    + " allows, as the limit was lowered or a salvage brought keys back; open it with a higher"
                    + " limit, drain or remove keys, and then open and close it once more");
        }
    }

    /** A key that may come again, with the row that it last had. */
    public static final class KeyRow {
        public final long word;
        public final @Nullable Object object;

        private @Nullable Table table;
        private @Nullable Segment segment;
        private int row;
        private int moves;

        public KeyRow(long word, @Nullable Object object) {
            this.word = word;
            this.object = object;
        }
    }

    private final Engine<?, ?> engine;
    private final RowStore store;
    private final TableSettings settings;

    // The row that was found last.
    private Segment segment;
    private int row;

    /** Counts the changes after which a key may have another row. */
    private int moves;

    private record Name(
            long bucketStart, long word, @Nullable Object key) {}

    /** Until the checkpoint's rows are in: those that only the log has given. Only these may be replaced. */
    private @Nullable Set<Name> fromTheLog = new HashSet<>();

    private Coverage.@Nullable Marks marks;
    private long earliestEvent = Long.MAX_VALUE;

    @SuppressWarnings("UnusedVariable") // It keeps the compiler from dropping the reads.
    private long fetched;

    @SuppressWarnings("NullAway.Init") // Each change begins by finding its row.
    private Restorer(Engine<?, ?> engine) {
        this.engine = engine;
        this.store = engine.store;
        this.settings = store.settings;
    }

    /**
     * Runs the changes, which end with {@link #finish} and {@link #attach}.
     *
     * @throws IllegalStateException if the aggregator has events, or a lease
     */
    public static void restore(Engine<?, ?> engine, Consumer<Restorer> changes) {
        synchronized (engine.drainer) {
            engine.store.pause(() -> new Restorer(engine).run(changes));
        }
    }

    private void run(Consumer<Restorer> changes) {
        if (engine.retention.isLeased()) {
            throw new IllegalStateException(
                    "this aggregator has a Flusher or another DrainLease, which would keep no batch in"
                            + " the journal; open the journal first");
        }
        if (hasEvents()) {
            throw new IllegalStateException(
                    "this aggregator already holds events, which may be the journal's own and would"
                            + " then be counted twice; open the journal on a new aggregator, and merge these into it if they are not");
        }
        boolean done = false;
        try {
            changes.accept(this);
            done = true;
        } finally {
            if (!done) {
                store.forgetUndrained(settings.retains() ? store.undrainedKeys() : 0);
                store.replaceTimeline(store.emptyTimeline());
                store.keys.release(store.keys.taken());
                engine.values.release(engine.values.held());
            }
        }
    }

    /** Fetches the rows that these keys last had. */
    public void readAhead(KeyRow[] keys, int count) {
        for (int i = 0; i < count; i++) {
            Segment last = keys[i].segment;
            fetched += last != null && keys[i].moves == moves ? last.touch(keys[i].row) : 0;
        }
    }

    /** Adds a {@link SpelledEvent}, or merges a {@link Row}. */
    public void add(Place place, KeyRow key, long millis, Object change) {
        find(place, key, millis);
        if (place != Place.UNTIMED_OVERFLOW) {
            earliestEvent = Math.min(earliestEvent, millis);
        }
        if (fromTheLog != null && place == Place.KEY && !segment.isLive(row)) {
            fromTheLog.add(nameOf(key));
        }
        if (change instanceof SpelledEvent event) {
            if (!segment.isLive(row) || !segment.tryAdd(row, event.words, SpelledEvent.FROM)) {
                admit(place);
                segment.add(row, event.words, SpelledEvent.FROM, event);
            }
        } else {
            admit(place);
            segment.mergeWithNoUndo(row, (Row) change);
        }
    }

    /** Replaces all of a row's state, with none of it undrained where rows outlive drains; or else only that part. */
    public void put(Place place, KeyRow key, long millis, Row state, boolean isUndrained) {
        find(place, key, millis);
        if (place == Place.KEY
                && !isUndrained
                && segment.isLive(row)
                && (fromTheLog == null || !fromTheLog.remove(nameOf(key)))) {
            throw twice(key.object == null ? key.word : key.object);
        }
        admit(place);
        if (!isUndrained || !segment.isLive(row)) {
            segment.put(row, isUndrained ? settings.format().copy(state) : state);
        }
        if (isUndrained) {
            segment.putUndrained(row, state);
        }
    }

    /** Follows the last {@link #put}. */
    public void endRows() {
        fromTheLog = null;
    }

    private static Name nameOf(KeyRow found) {
        return new Name(Objects.requireNonNull(found.table).start, found.word, found.object);
    }

    public static IllegalArgumentException twice(Object key) {
        return new IllegalArgumentException("it has the key " + key + " twice, as two keys that differed are now equal;"
                + " open it with the key class that wrote it, and deliver or remove those keys first");
    }

    private void find(Place place, KeyRow key, long millis) {
        Table table = place == Place.UNTIMED_OVERFLOW ? store.untimed() : tableAt(millis);
        if (place != Place.KEY) {
            segment = table.segmentOrNew(settings.overflowShard());
            row = segment.size() == 0 ? segment.insert(settings.hash(0), 0, null) : 0;
        } else if (key.segment != null && key.moves == moves && table.equals(key.table)) {
            segment = key.segment;
            row = key.row;
        } else {
            findOrInsert(table, key.word, key.object);
            key.table = table;
            key.segment = segment;
            key.row = row;
            key.moves = moves;
        }
    }

    private void findOrInsert(Table table, long word, @Nullable Object key) {
        long hash = settings.hash(word);
        segment = table.segmentOrNew(table.shardOf(hash));
        row = segment.find(hash, word, key);
        if (row == Segment.ABSENT) {
            if (table.isNarrow() && segment.size() >= engine.options.tuning().narrowRows()) {
                moves++;
                table.spread();
                segment = table.segmentOrNew(table.shardOf(hash));
            }
            row = segment.insert(hash, word, key);
        }
    }

    private Table tableAt(long millis) {
        Table table = engine.tableAt(millis);
        return table != null
                ? table
                : store.timeline()
                        .open(Objects.requireNonNull(engine.options.buckets()).spanOf(millis));
    }

    /** Takes room for a row that is about to become live. */
    private void admit(Place place) {
        if (place == Place.KEY && !segment.isLive(row)) {
            if (!store.keys.tryTake()) {
                throw new NoRoom("maxKeys(" + engine.options.maxKeys() + ")");
            }
            store.keys.settle(true);
        }
    }

    public void remove(KeyRow key) {
        moves++;
        Row unused = engine.remover.remove(key.word, key.object, null);
    }

    @SuppressWarnings("unchecked") // They are the aggregator's keys.
    public <K> void discard(List<K> keys) {
        moves++;
        long unused = new Discarder<>((Engine<K, ?>) engine).remove(keys);
    }

    /** Takes the buckets that end by this time, or {@link Drainer#ALL}. */
    public SnapshotRows<?> drain(long endingBy) {
        moves++;
        return engine.drainer.take(
                engine.keyType, engine.options.buckets() == null ? Drainer.ALL : endingBy, null, rows -> rows, null);
    }

    /** Takes the marks of a checkpoint or of a drain, if it has any, in place of earlier ones. */
    public void mark(Coverage.@Nullable Marks later) {
        marks = later == null ? marks : later;
    }

    public void expire(long bucketStart, boolean keepsUndrained) {
        Table table = engine.tableAt(bucketStart);
        if (table != null && table.start != Table.UNTIMED) {
            moves++;
            engine.retention.expire(table, keepsUndrained, new AtomicLong());
            store.timeline().tidy();
        }
    }

    /** Ends the changes, and returns how many events the aggregator holds. */
    public long finish() {
        long events = 0;
        long exactValues = 0;
        for (Table table : store.timeline().all()) {
            for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
                events += table.segmentOrNew(shard).events();
                exactValues +=
                        engine.values.isBounded() ? table.segmentOrNew(shard).exactValues() : 0;
            }
        }
        engine.values.release(engine.values.held());
        if (!engine.values.tryReserve(exactValues)) {
            throw new NoRoom("exactQuantiles(" + engine.options.maxValues() + ")");
        }
        engine.coverage.accept(marks);
        engine.coverage.noteEvent(earliestEvent);
        if (marks == null) {
            store.timeline().newestFirst().forEach(table -> engine.coverage.noteEvent(table.start));
        }
        return events;
    }

    public boolean hasEvents() {
        return !store.timeline().all().stream().allMatch(Table::isEmpty);
    }

    public boolean hasUndrained() {
        return store.timeline().all().stream().anyMatch(table -> {
            Segment overflow = table.segment(settings.overflowShard());
            return table.drainableKeys() > 0 || (overflow != null && overflow.drainableCount() > 0);
        });
    }

    public long keys() {
        return store.size();
    }

    /** From now on every change goes through the journal. */
    public void attach(ChangeLog log, boolean wasLeased) {
        store.log = log;
        store.buffer().disown();
        if (wasLeased) {
            engine.retention.keepUndelivered();
        }
        // Nothing says which buckets the waiting batches came from.
        long drain = log.hasUndelivered() ? engine.retention.nextDrain() : 0;
        store.timeline().all().forEach(table -> table.lastDrain = drain);
    }
}
