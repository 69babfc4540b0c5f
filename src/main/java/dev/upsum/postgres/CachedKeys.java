package dev.upsum.postgres;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultState;
import dev.upsum.flush.LiveTotal;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** The keys that a {@link TotalsCache} holds, and those that it has been asked for. Both are bounded. Thread-safe. */
final class CachedKeys<K, V> {
    private static final class Entry<K, V> {
        volatile LiveTotal<K, V> total;

        /** Racy on purpose: it only guides eviction. */
        long usedAt;

        /** When the query of its total began. */
        long readAt;

        Entry(LiveTotal<K, V> total, long readAt, long usedAt) {
            this.total = total;
            this.readAt = readAt;
            this.usedAt = usedAt;
        }
    }

    private final int most;
    private final Map<K, Entry<K, V>> entries = new ConcurrentHashMap<>();
    private final Set<K> wanted = ConcurrentHashMap.newKeySet();

    /** Counts the loads. As a clock it is coarse, so that readers of a key seldom write to it. */
    private volatile long now;

    private volatile long readSince = System.nanoTime();

    /** Keys and when they were used, oldest first. One sort serves many evictions. */
    private Deque<Map.Entry<K, Long>> victims = new ArrayDeque<>();

    private boolean closed;

    CachedKeys(int most) {
        this.most = most;
    }

    Optional<V> get(K key) {
        Entry<K, V> entry = entries.get(key);
        if (entry == null) {
            return Optional.empty();
        }
        if (entry.usedAt != now) {
            entry.usedAt = now;
        }
        return entry.total.read(ResultState::resultWith);
    }

    /** Returns whether that is news. A key that finds no room will be asked for again. */
    boolean want(K key) {
        return wanted.size() < most && wanted.add(key);
    }

    /** So few that a flood of them leaves room for the keys in use. */
    List<K> wanted() {
        return wanted.stream().limit(Math.max(1, most / 2)).toList();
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

    /** No total was read before this time. */
    long readSince() {
        return readSince;
    }

    synchronized void noteRefresh(long began) {
        long oldest = began;
        for (Entry<K, V> entry : entries.values()) {
            oldest = earlier(oldest, entry.readAt);
        }
        readSince = oldest;
    }

    private static long earlier(long nanos, long other) {
        return nanos - other < 0 ? nanos : other;
    }

    /** Unless it {@code adds}, a key that has gone or been discarded stays away. A slow query replaces nothing that a later one has read. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the monitor.
    synchronized void put(Map<K, LiveTotal<K, V>> totals, long readAt, boolean adds) {
        if (closed) {
            return;
        }
        long turn = ++now;
        List<K> absent = new ArrayList<>();
        totals.forEach((key, total) -> {
            Entry<K, V> entry = entries.get(key);
            if (entry == null) {
                absent.add(key);
                return;
            } else if (!adds && !tryToCatchUp(entry.total)) {
                remove(key);
            } else if (entry.readAt - readAt < 0) {
                entry.total = total;
                entry.readAt = readAt;
            }
            entry.usedAt = adds ? turn : entry.usedAt;
        });
        for (K key : adds ? absent : List.<K>of()) {
            makeRoom();
            readSince = earlier(readSince, readAt);
            entries.put(key, new Entry<>(requireNonNull(totals.get(key)), readAt, turn));
        }
        now++;
    }

    private void makeRoom() {
        while (entries.size() >= most) {
            Map.Entry<K, Long> victim = victims.poll();
            if (victim == null) {
                // Copies, since a sort must not see the times change.
                victims = entries.entrySet().stream()
                        .map(entry -> Map.entry(entry.getKey(), entry.getValue().usedAt))
                        .sorted(Map.Entry.comparingByValue())
                        .collect(Collectors.toCollection(ArrayDeque::new));
            } else {
                entries.computeIfPresent(
                        victim.getKey(), (key, entry) -> entry.usedAt == victim.getValue() ? null : entry);
            }
        }
    }

    /** Lets go of the batches that the totals hold, and of the keys that were discarded. */
    synchronized void catchUp() {
        if (entries.values().removeIf(entry -> !tryToCatchUp(entry.total))) {
            victims.clear();
        }
    }

    private static boolean tryToCatchUp(LiveTotal<?, ?> total) {
        try {
            return total.catchUp();
        } catch (RuntimeException fromTheUsersCode) {
            // The next load of the key reports it, if it lasts.
            return false;
        }
    }

    synchronized void remove(K key) {
        entries.remove(key);
        victims.clear();
    }

    synchronized void close() {
        closed = true;
        entries.clear();
        wanted.clear();
        victims.clear();
    }
}
