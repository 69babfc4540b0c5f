package dev.upsum.store.internal;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/** The numbers of one writer's batches, as ranges. A writer leaves no gaps, so they soon become one. For one thread. */
public final class BatchNumbers {
    private final NavigableMap<Long, Long> lastByFirst = new TreeMap<>();

    public boolean has(long number) {
        Map.Entry<Long, Long> range = lastByFirst.floorEntry(number);
        return range != null && range.getValue() >= number;
    }

    /** Returns the first and the last number of the range that now holds these. */
    public Map.Entry<Long, Long> add(long first, long last) {
        long from = first;
        long to = last;
        for (Map.Entry<Long, Long> near = lastByFirst.floorEntry(to + 1);
                near != null && near.getValue() >= from - 1;
                near = lastByFirst.floorEntry(to + 1)) {
            from = Math.min(from, near.getKey());
            to = Math.max(to, near.getValue());
            lastByFirst.remove(near.getKey());
        }
        lastByFirst.put(from, to);
        return Map.entry(from, to);
    }

    public void forEachRange(BiConsumer<Long, Long> firstAndLast) {
        lastByFirst.forEach(firstAndLast);
    }
}
