package dev.upsum.store;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;

/** An empty database for one test of the {@link StoreConformance} suite. */
public interface Backend {
    /** As a new instance of a service would, with the right to create the store and to add measures to it. */
    <K, V> Store<K, V> open(String name, KeyCodec<K> keys, Drainable<K, V> aggregator);

    /** The next write or commit fails, with nothing or only a part of it stored. */
    void failNextWrite();

    /** The next write or commit is stored, and then fails. */
    void loseNextAnswer();
}
