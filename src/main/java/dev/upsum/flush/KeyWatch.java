package dev.upsum.flush;

import dev.upsum.Snapshot;

/** Which of the batches that are made from now on is the first to have a key. One thread at a time notes them, and any may ask. */
final class KeyWatch<K> {
    private final K key;
    private volatile boolean wasPassedOver;
    private volatile boolean wasTaken;

    KeyWatch(K key) {
        this.key = key;
    }

    /** Before the batch can be sent. */
    void note(Snapshot<K, ?> batch) {
        if (wasTaken || batch.asMap().containsKey(key)) {
            wasTaken = true;
        } else {
            wasPassedOver = true;
        }
    }

    /** Whether the next batch was made without the key. */
    boolean wasPassedOver() {
        return wasPassedOver;
    }

    boolean wasTaken() {
        return wasTaken;
    }
}
