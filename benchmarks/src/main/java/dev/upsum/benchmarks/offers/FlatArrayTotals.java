package dev.upsum.benchmarks.offers;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The limit: no hashing, no synchronization, and an array of its own for each thread. */
final class FlatArrayTotals implements Totals {
    private static final int COUNT = 0;
    private static final int SUM = 1;
    private static final int MIN = 2;
    private static final int MAX = 3;
    private static final int WIDTH = 4;
    private static final int PADDING = 16;

    private final int keys;
    private final long[] rows;
    private final List<Totals> ofThreads = new CopyOnWriteArrayList<>();

    FlatArrayTotals(int keys) {
        this.keys = keys;
        rows = new long[keys * WIDTH + PADDING];
        for (int key = 0; key < keys; key++) {
            rows[key * WIDTH + MIN] = Long.MAX_VALUE;
            rows[key * WIDTH + MAX] = Long.MIN_VALUE;
        }
    }

    @Override
    public void offer(long key, long value) {
        int row = (int) key * WIDTH;
        rows[row + COUNT]++;
        rows[row + SUM] += value;
        rows[row + MIN] = Math.min(rows[row + MIN], value);
        rows[row + MAX] = Math.max(rows[row + MAX], value);
    }

    /** Keys that collide share a row, so this is a bound and not a usable table. */
    @Override
    public void offer(String key, long value) {
        offer((Integer.toUnsignedLong(key.hashCode() * 0x9E3779B9) * keys) >>> 32, value);
    }

    @Override
    public Totals forThread() {
        Totals own = new FlatArrayTotals(keys);
        ofThreads.add(own);
        return own;
    }

    @Override
    public Tally tally() {
        Tally tally = ofThreads.stream().map(Totals::tally).reduce(Tally.NOTHING, Tally::plus);
        for (int key = 0; key < keys; key++) {
            tally = tally.plus(new Tally(rows[key * WIDTH + COUNT], (double) rows[key * WIDTH + SUM]));
        }
        return tally;
    }
}
