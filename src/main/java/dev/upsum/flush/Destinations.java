package dev.upsum.flush;

import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;

/** Where one flusher's batches have gone. Stores are held weakly, as a sink may open one for each batch. Thread-safe. */
final class Destinations {
    private final Set<Sink<?, ?>> ofWholeBatches = Collections.newSetFromMap(new WeakHashMap<>());
    private final Map<Sink<?, ?>, String> lastStored = new WeakHashMap<>();

    Destinations(Sink<?, ?> sink) {
        ofWholeBatches.add(sink);
    }

    synchronized void delivered(Batch<?, ?> batch) {
        batch.receipts.stored.forEach((store, whole) -> {
            lastStored.put(store, batch.id());
            if (whole) {
                ofWholeBatches.add(store);
            }
        });
    }

    synchronized Set<Sink<?, ?>> ofWholeBatches() {
        return Collections.unmodifiableSet(new HashSet<>(ofWholeBatches));
    }

    synchronized Map<Sink<?, ?>, String> lastStored() {
        return Collections.unmodifiableMap(new HashMap<>(lastStored));
    }
}
