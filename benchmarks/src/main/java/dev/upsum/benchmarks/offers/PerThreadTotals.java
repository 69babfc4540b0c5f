package dev.upsum.benchmarks.offers;

import it.unimi.dsi.fastutil.longs.Long2ObjectMaps;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * A private map for each thread, merged at the drain. Nothing can be read before that, so it is a baseline and no peer.
 * Each thread's lock is contended only while a drain swaps its maps.
 */
final class PerThreadTotals implements Totals {
    private final List<PerThreadTotals> ofThreads = new CopyOnWriteArrayList<>(List.of(this));
    private Maps maps = new Maps(0, 0);

    private static final class Maps {
        final Long2ObjectOpenHashMap<LongSummaryStatistics> byLong;
        final Map<Object, LongSummaryStatistics> byObject;

        Maps(int longKeys, int objectKeys) {
            byLong = new Long2ObjectOpenHashMap<>(longKeys);
            byObject = new HashMap<>(objectKeys * 4 / 3 + 1);
        }

        Maps absorb(Maps other) {
            Long2ObjectMaps.fastForEach(
                    other.byLong, entry -> byLong.merge(entry.getLongKey(), entry.getValue(), Maps::combine));
            other.byObject.forEach((key, cell) -> byObject.merge(key, cell, Maps::combine));
            return this;
        }

        Tally total() {
            LongSummaryStatistics total = new LongSummaryStatistics();
            byLong.values().forEach(total::combine);
            byObject.values().forEach(total::combine);
            return new Tally(total.getCount(), (double) total.getSum());
        }

        private static LongSummaryStatistics combine(LongSummaryStatistics into, LongSummaryStatistics from) {
            into.combine(from);
            return into;
        }
    }

    @Override
    public synchronized void offer(long key, long value) {
        LongSummaryStatistics cell = maps.byLong.get(key);
        if (cell == null) {
            cell = new LongSummaryStatistics();
            maps.byLong.put(key, cell);
        }
        cell.accept(value);
    }

    @Override
    public void offer(String key, long value) {
        add(key, value);
    }

    @Override
    public void offer(String service, String endpoint, long value) {
        add(new Route(service, endpoint), value);
    }

    @Override
    public void offerNow(String service, String endpoint, long value) {
        add(new Route.InMinute(Route.currentMinute(), service, endpoint), value);
    }

    private synchronized void add(Object key, long value) {
        maps.byObject
                .computeIfAbsent(key, unused -> new LongSummaryStatistics())
                .accept(value);
    }

    @Override
    public Totals forThread() {
        PerThreadTotals own = new PerThreadTotals();
        ofThreads.add(own);
        return own;
    }

    @Override
    public Tally tally() {
        return ofThreads.stream().map(own -> own.held().total()).reduce(Tally.NOTHING, Tally::plus);
    }

    @Override
    public Tally drain() {
        // Into the largest, since filling a smaller open-addressed table in another's order takes quadratic time.
        return ofThreads.stream()
                .map(PerThreadTotals::swap)
                .reduce((one, other) ->
                        one.byLong.size() >= other.byLong.size() ? one.absorb(other) : other.absorb(one))
                .orElseThrow()
                .total();
    }

    private synchronized Maps held() {
        return maps;
    }

    // The new maps start at the size of the old, so that the thread does not have to grow them again.
    private synchronized Maps swap() {
        Maps taken = maps;
        maps = new Maps(taken.byLong.size(), taken.byObject.size());
        return taken;
    }
}
