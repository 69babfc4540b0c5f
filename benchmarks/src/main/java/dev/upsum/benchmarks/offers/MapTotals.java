package dev.upsum.benchmarks.offers;

import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** A peer that keeps a cell per key in a ConcurrentHashMap, and tries the lock-free {@code get} first. */
abstract class MapTotals<C> implements Totals {
    private final ConcurrentHashMap<Object, C> cells = new ConcurrentHashMap<>();

    abstract C newCell(Object key);

    abstract void add(C cell, long value);

    @Override
    public final void offer(long key, long value) {
        // Boxed twice, so that the box of a known key does not escape and the compiler may remove it.
        C cell = cells.get(key);
        add(cell != null ? cell : cells.computeIfAbsent(key, this::newCell), value);
    }

    @Override
    public final void offer(String key, long value) {
        C cell = cells.get(key);
        add(cell != null ? cell : cells.computeIfAbsent(key, this::newCell), value);
    }

    final Tally sumOverCells(Function<C, Tally> read) {
        long count = 0;
        double sum = 0;
        for (C cell : cells.values()) {
            Tally tally = read.apply(cell);
            count += tally.count();
            sum += tally.sum();
        }
        return new Tally(count, sum);
    }
}
