package dev.upsum.benchmarks.offers;

import dev.upsum.WhenFull;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * A peer that keeps a cell per key in a ConcurrentHashMap, and tries the lock-free {@code get} first. A key object is
 * made again for an insertion, so that the one of a known key does not escape and the compiler may remove it.
 */
abstract class MapTotals<C> implements Totals {
    private static final String OVERFLOW = "overflow";

    private final ConcurrentHashMap<Object, C> cells = new ConcurrentHashMap<>();
    private final AtomicLong newestMinute = new AtomicLong();
    private final Cap cap;

    MapTotals(Cap cap) {
        this.cap = cap;
    }

    abstract C newCell(Object key);

    abstract void add(C cell, long value);

    double sum(C cell) {
        throw unsupported("live reads");
    }

    @Override
    public final void offer(long key, long value) {
        C cell = cells.get(key);
        add(cell != null ? cell : insert(key), value);
    }

    @Override
    public final void offer(String key, long value) {
        C cell = cells.get(key);
        add(cell != null ? cell : insert(key), value);
    }

    @Override
    public final void offer(String service, String endpoint, long value) {
        C cell = cells.get(new Route(service, endpoint));
        add(cell != null ? cell : insert(new Route(service, endpoint)), value);
    }

    @Override
    public final void offerNow(String service, String endpoint, long value) {
        long minute = Route.currentMinute();
        C cell = cells.get(new Route.InMinute(minute, service, endpoint));
        if (cell == null) {
            expireOncePerMinute(minute);
            cell = insert(new Route.InMinute(minute, service, endpoint));
        }
        add(cell, value);
    }

    @Override
    public final double sumOf(long key) {
        C cell = cells.get(key);
        return cell == null ? 0 : sum(cell);
    }

    // Racing threads can pass the cap by a few keys, which is the cheapest way to have one.
    private C insert(Object key) {
        if (!cap.applies() || cells.mappingCount() < cap.maxKeys()) {
            return cells.computeIfAbsent(key, this::newCell);
        }
        if (cap.whenFull() == WhenFull.REJECT) {
            throw new IllegalStateException("the map is full");
        }
        return cells.computeIfAbsent(OVERFLOW, this::newCell);
    }

    private void expireOncePerMinute(long minute) {
        if (newestMinute.getAndAccumulate(minute, Math::max) < minute) {
            long oldest = minute - Route.RETENTION.toMinutes();
            cells.keySet().removeIf(key -> key instanceof Route.InMinute timed && timed.minute() < oldest);
        }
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
