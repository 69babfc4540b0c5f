package dev.upsum.benchmarks.offers;

import java.util.LongSummaryStatistics;

final class SynchronizedTotals extends MapTotals<LongSummaryStatistics> {
    @Override
    LongSummaryStatistics newCell(Object key) {
        return new LongSummaryStatistics();
    }

    @Override
    void add(LongSummaryStatistics cell, long value) {
        synchronized (cell) {
            cell.accept(value);
        }
    }

    @Override
    public Tally tally() {
        return sumOverCells(cell -> new Tally(cell.getCount(), (double) cell.getSum()));
    }
}
