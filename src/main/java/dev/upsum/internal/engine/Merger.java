package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.KeyType;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.table.Headroom;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.Table;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One merge of a snapshot's rows into an engine. Whatever could refuse it is checked before the first row changes. */
final class Merger<K> extends ReadAhead implements ChangeLog.Changes {
    private final Engine<K, ?> engine;
    private final List<K> keys;
    private final List<Row> states;
    private final Row overflow;
    private final KeyType<K> keyType;
    private final RowFormat format;

    /** Read once, or a clock that steps back would let in keys that were given no room. */
    private final long lateBefore;

    private final boolean putsDrainBack;

    private long unspentValues;

    /** For a journal: which keys are in, and then the overflow. */
    private boolean @Nullable [] made;

    /** The keys of a user's aggregate that have no room. They are folded as one state a bucket, since each merge copies the overflow. */
    private final BitSet pooled = new BitSet(0);

    private final List<Pool> pools = new ArrayList<>();

    /** What goes into the overflow at one time. */
    private final class Pool {
        final long millis;
        final Row state = format.newRow();
        final IntList members = new IntArrayList();

        /** The events that lose their keys in this merge. */
        long folded;

        Pool(long millis) {
            this.millis = millis;
        }

        Pool add(int i) {
            Row added = hasKey(i) ? states.get(i) : overflow;
            format.merge(state, added);
            members.add(i);
            folded += hasKey(i) ? added.count() : 0;
            return this;
        }
    }

    Merger(Engine<K, ?> engine, SnapshotRows<K> partial, boolean putsDrainBack) {
        super(engine);
        this.putsDrainBack = putsDrainBack;
        this.engine = engine;
        this.keys = partial.keys();
        this.states = partial.states();
        this.overflow = partial.overflow();
        this.keyType = engine.keyType;
        this.format = engine.type.format;
        this.lateBefore = engine.retention.lateBefore();
    }

    @Override
    public int size() {
        return keys.size() + 1;
    }

    @Override
    public @Nullable Row change(int i) {
        return hasKey(i) ? states.get(i) : overflow.count() > 0 ? overflow : null;
    }

    @Override
    public boolean hasKey(int i) {
        return i < keys.size();
    }

    @Override
    public @Nullable Object key(int i) {
        return keyType.object(keys.get(i));
    }

    @Override
    public void apply(boolean[] marks) {
        made = marks;
        merge();
    }

    void merge() {
        if (format.runsUserCode()) {
            engine.store.pause(() -> {
                poolKeysWithoutRoom();
                rehearseCombines(true);
                if (engine.store.settings.retains()) {
                    rehearseCombines(false);
                }
                mergeChecked();
            });
            return;
        }
        // The keys have been compared with each other already, on their way into the snapshot.
        for (int i = 0; keyType.hasObject() && i < keys.size(); i++) {
            K key = keys.get(i);
            if (KeyRehearsal.isNeededFor(Objects.requireNonNull(keyType.object(key)))) {
                readAhead(i, 0, keys.size());
                boolean unused = holds(key);
            }
        }
        // What was offered before comes before.
        engine.reader.settleAll();
        pools.add(new Pool(Table.UNTIMED).add(keys.size()));
        mergeChecked();
    }

    private void poolKeysWithoutRoom() {
        Map<Long, Pool> byBucket = new LinkedHashMap<>();
        long room = engine.store.keys.room();
        for (int i = 0; room < keys.size() && !engine.options.rejects() && i < keys.size(); i++) {
            if (!holds(keys.get(i)) && !isLate(keys.get(i)) && room-- <= 0) {
                pooled.set(i);
                byBucket.computeIfAbsent(format.hasLimit() ? Table.UNTIMED : millis(i), Pool::new)
                        .add(i);
            }
        }
        byBucket.computeIfAbsent(Table.UNTIMED, Pool::new).add(keys.size());
        pools.addAll(byBucket.values());
    }

    /** Runs every combine of the merge on copies, so that a user's function refuses now or not at all. */
    private void rehearseCombines(boolean withRetained) {
        for (int i = pooled.nextClearBit(0); i < keys.size(); i = pooled.nextClearBit(i + 1)) {
            Table table = engine.tableAt(millis(i));
            Row held = table == null
                    ? null
                    : engine.reader.read(table, word(i), keyType.object(keys.get(i)), withRetained, false);
            format.merge(Objects.requireNonNullElseGet(held, format::newRow), states.get(i));
        }
        Row untimed = copyOfOverflow(engine.store.untimed(), withRetained);
        for (Pool pool : pools) {
            Table table = engine.tableAt(pool.millis);
            // A bucket that is not open may find no room, and its overflow then has no time.
            boolean mayBeUntimed =
                    pool.millis == Table.UNTIMED || (table == null && engine.writer.mayLackBuckets(keys.size()));
            format.merge(mayBeUntimed ? untimed : copyOfOverflow(table, withRetained), pool.state);
        }
    }

    private Row copyOfOverflow(@Nullable Table table, boolean withRetained) {
        Row held = table == null ? null : engine.reader.readOverflow(table, withRetained);
        return Objects.requireNonNullElseGet(held, format::newRow);
    }

    private void mergeChecked() {
        long values = valuesIn(overflow);
        for (int i = 0; engine.values.isBounded() && i < keys.size(); i++) {
            values += isLate(keys.get(i)) ? 0 : valuesIn(states.get(i));
        }
        engine.values.reserve(values);
        unspentValues = values;
        try {
            engine.withRoomFor(keys.size(), this::countNewKeys, "snapshot", this::apply);
        } finally {
            engine.values.release(unspentValues);
        }
    }

    private long valuesIn(Row state) {
        return format.exactValues(state.words, 0);
    }

    private long countNewKeys() {
        return keys.stream().filter(key -> !holds(key) && !isLate(key)).count();
    }

    private boolean holds(K key) {
        return engine.holds(keyType.word(key), keyType.object(key), engine.millisOf(key));
    }

    private boolean isLate(K key) {
        return engine.millisOf(key) < lateBefore;
    }

    @Override
    public long word(int i) {
        return keyType.word(keys.get(i));
    }

    @Override
    public long millis(int i) {
        return engine.millisOf(keys.get(i));
    }

    private void apply() {
        Headroom.forBatch();
        for (int i = pooled.nextClearBit(0); i < keys.size(); i = pooled.nextClearBit(i + 1)) {
            readAhead(i, 0, keys.size());
            K key = keys.get(i);
            Row state = states.get(i);
            long millis = engine.millisOf(key);
            if (isLate(key)) {
                engine.retention.countExpired(state.count());
            } else if (engine.writer.write(keyType.word(key), keyType.object(key), 0, 0, 0, millis, 0, state)) {
                unspentValues -= valuesIn(state);
                mark(i);
                if (!putsDrainBack) {
                    engine.coverage.noteEvent(millis);
                }
            }
        }
        for (Pool pool : pools) {
            if (engine.writer.mergeOverflow(pool.millis, pool.state)) {
                if (pool.folded > 0) {
                    engine.store.countFolded(pool.folded);
                }
                unspentValues -= valuesIn(pool.state);
                for (int i = 0; i < pool.members.size(); i++) {
                    mark(pool.members.getInt(i));
                }
            }
        }
    }

    private void mark(int i) {
        if (made != null) {
            made[i] = true;
        }
    }
}
