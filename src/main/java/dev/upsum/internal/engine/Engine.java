package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.RowCollector;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Table;
import java.time.Instant;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What every aggregator does around its tables, in terms of its own keys and results. {@link RowStore} has the locks and why no
 * race loses an event. Thread-safe.
 */
public final class Engine<K, V> {
    /** Counts for an aggregator's health. */
    public record Health(
            long keys, long hotKeys, long skipped, long folded, long expired, long corrections, long bytes) {}

    private static final int OBJECT_BYTES = 3_000;

    public final StateType<V> type;
    public final KeyType<K> keyType;
    public final Options options;
    public final RowStore store;
    public final DirectWriter writer;
    public final ValueBudget values;
    public final Retention retention;
    public final Drainer drainer;
    public final Coverage coverage;

    public final EventWriter events;

    final RowReader reader;
    final Remover remover;

    private final LongAdder skipped = new LongAdder();

    public Engine(StateType<V> type, KeyType<K> keyType, Options options, EventWriter events) {
        this.type = type;
        this.keyType = keyType;
        this.options = options;
        this.events = events;
        this.store = new RowStore(type.format, keyType.hasObject(), options);
        this.values = new ValueBudget(options.maxValues(), type.limitOwners(), options.waysToMakeRoom() + ", ");
        this.retention = new Retention(store, values, options);
        this.writer = new DirectWriter(store, retention, options, events);
        this.coverage = new Coverage(options, store.settings.retains());
        this.drainer = new Drainer(store, retention, values, coverage, options);
        this.reader = new RowReader(store);
        this.remover = new Remover(store);
    }

    public void countSkipped(long events) {
        skipped.add(events);
    }

    /** The start of a key's bucket, or anything if there are none. */
    long millisOf(K key) {
        Instant start = keyType.start(key);
        return start == null ? Table.UNTIMED : Boundaries.eventMillis(start);
    }

    /** The table that holds the bucket at this time, if there is one. */
    @Nullable
    Table tableAt(long millis) {
        Boundaries buckets = options.buckets();
        return buckets == null ? store.untimed() : store.timeline().find(millis, buckets);
    }

    /** Whether a key has a live row. It runs the comparisons that an offer would, and takes no lock. */
    public boolean holds(long word, @Nullable Object key, long millis) {
        Table table = tableAt(millis);
        return table != null && store.handleOf(table, word, key) != Handles.NONE;
    }

    public boolean readsSeeRetained() {
        return !store.settings.retains() || drainer.readsSeeRetained();
    }

    public V read(K key) {
        return read(keyType.word(key), keyType.object(key), millisOf(key));
    }

    public V read(long word, @Nullable Object key, long millis) {
        Row state = copyOf(word, key, millis, readsSeeRetained());
        return state == null ? type.empty() : type.finish(state);
    }

    /** What the next drain would take of a key. */
    public Row undrained(K key) {
        Row state = copyOf(keyType.word(key), keyType.object(key), millisOf(key), false);
        return state == null ? type.format.newRow() : state;
    }

    private @Nullable Row copyOf(long word, @Nullable Object key, long millis, boolean withRetained) {
        boolean hasSubRows = reader.settle();
        Table table = tableAt(millis);
        return table == null ? null : reader.read(table, word, key, withRetained, hasSubRows);
    }

    /** Takes the keys that pass a test, from the tables and from a journal. */
    public void discard(Predicate<? super K> test) {
        retention.expire();
        new Discarder<>(this).discard(test);
    }

    /** Takes a key from every bucket. */
    public V remove(long word, @Nullable Object key) {
        retention.expire();
        Row removed = remover.remove(word, key, store.log);
        values.release(type.format.exactValues(removed.words, 0));
        return type.finish(removed);
    }

    public void shrinkAfterRefusal(long word, long millis) {
        Table table = tableAt(millis);
        if (table != null) {
            remover.shrinkAfterRefusal(table, word);
        }
    }

    /** Takes room for an event's exact values. False if it needs none, as it is late, and was counted so. */
    public boolean reserveValues(long count, long millis) {
        if (!values.tryReserve(count)) {
            // Expired buckets may still hold the room.
            retention.expire();
            if (millis < retention.lateBefore()) {
                retention.countExpired(1);
                return false;
            }
            values.reserve(count);
        }
        return true;
    }

    public SnapshotRows<K> snapshot() {
        retention.expire();
        boolean withRetained = readsSeeRetained();
        reader.settleAll();
        RowCollector copies = new RowCollector(type.format);
        for (Table table : store.timeline().all()) {
            reader.copy(table, withRetained, copies);
        }
        return copies.toRows(keyType);
    }

    /**
     * Takes the undrained events of the buckets that end by a time, or {@link Drainer#ALL}. {@code wrap} runs before any is taken, so that it
     * cannot lose them, and must not read the rows.
     */
    public <S> S drain(long endingBy, Function<SnapshotRows<K>, S> wrap) {
        return drainer.drain(keyType, endingBy, wrap);
    }

    /** A refused merge changes nothing. */
    public void merge(SnapshotRows<K> partial) {
        retention.expire();
        Coverage.Marks undone = coverage.beforeDrainOf(partial);
        Merger<K> merger = new Merger<>(this, partial, undone != null);
        ChangeLog log = store.log;
        if (log == null) {
            merger.merge();
        } else {
            log.write(merger);
        }
        coverage.accept(undone);
    }

    /**
     * Runs a batch of at most {@code most} new keys. If the aggregator rejects new keys when full, the batch is refused unless
     * all of them fit, and nobody takes their room meanwhile.
     *
     * @param newKeys counts them exactly, which is asked for only if it matters
     */
    public void withRoomFor(long most, LongSupplier newKeys, String what, Runnable batch) {
        if (!options.rejects()) {
            batch.run();
            return;
        }
        store.gate.letWritersPass();
        synchronized (store.gate) {
            try {
                store.keys.reserved = most;
                store.admitting(() -> {});

                long added = most <= store.keys.room() ? 0 : newKeys.getAsLong();
                if (added > store.keys.room()) {
                    throw writer.noRoom("the " + added + " new keys of this " + what);
                }
                batch.run();
            } finally {
                store.keys.reserved = 0;
            }
        }
    }

    public long size() {
        retention.expire();
        // An object key is in the table before any of its events is in a lane.
        if (!keyType.hasObject()) {
            store.buffer().settle(false);
        }
        return store.size();
    }

    /** It visits each bucket, and no key. */
    public Health health() {
        long keys = size();
        Buffer buffer = store.buffer();
        buffer.settle(false);
        store.withGate(buffer::cool);
        long bytes = OBJECT_BYTES + buffer.heapBytes();
        for (Table table : store.timeline().all()) {
            bytes += table.heapBytes();
        }
        return new Health(
                keys,
                buffer.hotKeys(),
                skipped.sum(),
                store.folded(),
                retention.expiredEvents(),
                drainer.corrections(),
                bytes);
    }
}
