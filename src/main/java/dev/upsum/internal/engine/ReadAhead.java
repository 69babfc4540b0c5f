package dev.upsum.internal.engine;

import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Table;
import dev.upsum.internal.table.TableSettings;

/**
 * A batch of keys that is about to be visited in order. In a large table it fetches their rows a few dozen at a time, so that the
 * cache misses overlap. That takes no lock and changes nothing. For one thread.
 */
public abstract class ReadAhead {
    /** A table with smaller segments is mostly in the cache, and reading ahead would only cost time. */
    private static final int LARGE_SEGMENT_ROWS = 3_000;

    private static final int KEYS_AT_ONCE = 32;
    private static final long[] NO_HASHES = {};

    private final Engine<?, ?> engine;
    private long[] hashes = NO_HASHES;

    @SuppressWarnings("UnusedVariable") // The compiler drops loads whose values nobody keeps.
    private long fetched;

    protected ReadAhead(Engine<?, ?> engine) {
        this.engine = engine;
    }

    public abstract long word(int i);

    /** The time that picks the key's bucket. */
    public abstract long millis(int i);

    /** To be called before each key of {@code [from, to)} is visited. */
    protected final void readAhead(int i, int from, int to) {
        if ((i - from) % KEYS_AT_ONCE == 0 && to - i > 1) {
            fetch(i, Math.min(KEYS_AT_ONCE, to - i));
        }
    }

    private void fetch(int first, int count) {
        TableSettings settings = engine.store.settings;
        // The keys of a snapshot mostly come bucket by bucket.
        Table table = engine.tableAt(millis(first));
        Segment sample = table == null ? null : table.segmentFor(settings.hash(word(first)));
        if (table == null || sample == null || sample.size() < LARGE_SEGMENT_ROWS) {
            return;
        }
        hashes = hashes.length < count ? new long[count] : hashes;
        for (int i = 0; i < count; i++) {
            hashes[i] = settings.hash(word(first + i));
        }
        long loaded = 0;
        for (int step = 0; step < (settings.objectKeys() ? 3 : 2); step++) {
            for (int i = 0; i < count; i++) {
                Segment segment = table.segmentFor(hashes[i]);
                loaded += segment == null ? 0 : segment.fetch(hashes[i], step);
            }
        }
        fetched = loaded;
    }
}
