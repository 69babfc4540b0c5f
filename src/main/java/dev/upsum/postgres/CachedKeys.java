package dev.upsum.postgres;

import dev.upsum.ResultState;
import dev.upsum.flush.LiveTotal;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The keys that a {@link TotalsCache} holds, and those that it has been asked for. Both are bounded. Thread-safe. */
final class CachedKeys<K, V> {
    private static final class Entry<K, V> {
        volatile LiveTotal<K, V> total;

        /** Racy on purpose: it only guides eviction. */
        long usedAt;

        Entry(LiveTotal<K, V> total, long usedAt) {
            this.total = total;
            this.usedAt = usedAt;
        }
    }

    private final int most;
    private final Map<K, Entry<K, V>> entries = new ConcurrentHashMap<>();
    private final Set<K> wanted = ConcurrentHashMap.newKeySet();

    /** Counts the loads. As a clock it is coarse, so that readers of a key seldom write to it. */
    private volatile long now;

    private boolean closed;

    CachedKeys(int most) {
        this.most = most;
    }

    Optional<ResultState<V>> get(K key) {
        Entry<K, V> entry = entries.get(key);
        if (entry == null) {
            return Optional.empty();
        }
        if (entry.usedAt != now) {
            entry.usedAt = now;
        }
        return entry.total.get();
    }

    /** Returns whether that is news. A key that finds no room will be asked for again. */
    boolean want(K key) {
        return wanted.size() < most && wanted.add(key);
    }

    List<K> wanted() {
        return List.copyOf(wanted);
    }

    void forgetWanted(List<K> keys) {
        keys.forEach(wanted::remove);
    }

    List<K> loaded() {
        return List.copyOf(entries.keySet());
    }

    int size() {
        return entries.size();
    }

    void requireRoomFor(List<K> keys) {
        if (Set.copyOf(keys).size() > most) {
            throw new IllegalArgumentException(
                    "cannot load " + keys.size() + " keys into a cache of " + most + "; raise maxKeys");
        }
    }

    /** Unless it {@code adds}, a key that has gone meanwhile stays away. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the monitor.
    synchronized void put(Map<K, LiveTotal<K, V>> totals, boolean adds) {
        if (closed) {
            return;
        }
        if (adds) {
            makeRoomFor(totals.keySet());
            now++;
        }
        totals.forEach((key, total) -> {
            Entry<K, V> entry = entries.get(key);
            if (entry != null) {
                entry.total = total;
                entry.usedAt = adds ? now : entry.usedAt;
            } else if (adds && entries.size() < most) {
                entries.put(key, new Entry<>(total, now));
            }
        });
        now++;
    }

    private void makeRoomFor(Set<K> keys) {
        long excess = entries.size()
                + keys.stream().filter(key -> !entries.containsKey(key)).count()
                - most;
        if (excess > 0) {
            // Copies, since a sort must not see the times change.
            entries.entrySet().stream()
                    .filter(entry -> !keys.contains(entry.getKey()))
                    .map(entry -> Map.entry(entry.getKey(), entry.getValue().usedAt))
                    .sorted(Comparator.comparing(Map.Entry::getValue))
                    .limit(excess)
                    .forEach(oldest -> entries.remove(oldest.getKey()));
        }
    }

    /** Lets go of the batches that the totals hold, and of the keys that were discarded. */
    synchronized void catchUp() {
        entries.values().removeIf(entry -> !tryToCatchUp(entry.total));
    }

    private static boolean tryToCatchUp(LiveTotal<?, ?> total) {
        try {
            return total.catchUp();
        } catch (RuntimeException fromTheUsersCode) {
            // The next load of the key reports it, if it lasts.
            return false;
        }
    }

    void remove(K key) {
        entries.remove(key);
    }

    synchronized void close() {
        closed = true;
        entries.clear();
        wanted.clear();
    }
}
