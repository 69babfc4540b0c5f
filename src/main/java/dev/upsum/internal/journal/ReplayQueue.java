package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Place;
import dev.upsum.internal.engine.Restorer;
import dev.upsum.internal.engine.Restorer.KeyRow;
import dev.upsum.internal.table.SpelledEvent;

/** Holds a few events back on their way to the restorer, so that the cache misses of their rows overlap. For one thread. */
final class ReplayQueue {
    private static final int EVENTS = 64;

    private final Restorer restorer;
    private final int width;
    private final KeyRow[] keys = new KeyRow[EVENTS];
    private final long[] millis = new long[EVENTS];
    private final long[] words;
    private final SpelledEvent event;
    private int size;

    ReplayQueue(Restorer restorer, int eventWords) {
        this.restorer = restorer;
        this.width = eventWords;
        this.words = new long[EVENTS * eventWords];
        this.event = new SpelledEvent(eventWords, false);
    }

    /** Takes the entry that a reader is at. */
    void add(EntryReader entry) {
        if (entry.place == Place.KEY && entry.change instanceof SpelledEvent spelled) {
            add(entry.key, entry.millis, spelled);
        } else if (entry.place != Place.NOWHERE) {
            flush();
            restorer.add(entry.place, entry.key, entry.millis, entry.change);
        }
    }

    void add(KeyRow key, long time, SpelledEvent spelled) {
        keys[size] = key;
        millis[size] = time;
        for (int i = 0; i < width; i++) {
            words[size * width + i] = spelled.words[SpelledEvent.FROM + i];
        }
        if (++size == EVENTS) {
            flush();
        }
    }

    void flush() {
        restorer.readAhead(keys, size);
        for (int at = 0; at < size; at++) {
            for (int i = 0; i < width; i++) {
                event.words[SpelledEvent.FROM + i] = words[at * width + i];
            }
            restorer.add(Place.KEY, keys[at], millis[at], event);
        }
        size = 0;
    }
}
