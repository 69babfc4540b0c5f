package dev.upsum.benchmarks.offers;

import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;

final class AdderTotals extends MapTotals<AdderTotals.Cell> {
    record Cell(LongAdder count, LongAdder sum, LongAccumulator min, LongAccumulator max) {}

    AdderTotals(Cap cap) {
        super(cap);
    }

    @Override
    Cell newCell(Object key) {
        return new Cell(
                new LongAdder(),
                new LongAdder(),
                new LongAccumulator(Math::min, Long.MAX_VALUE),
                new LongAccumulator(Math::max, Long.MIN_VALUE));
    }

    @Override
    void add(Cell cell, long value) {
        cell.count.increment();
        cell.sum.add(value);
        cell.min.accumulate(value);
        cell.max.accumulate(value);
    }

    @Override
    double sum(Cell cell) {
        return (double) cell.sum.sum();
    }

    @Override
    public Tally tally() {
        return sumOverCells(cell -> new Tally(cell.count.sum(), (double) cell.sum.sum()));
    }

    @Override
    public Tally drain() {
        return sumOverCells(cell -> {
            cell.min.reset();
            cell.max.reset();
            return new Tally(cell.count.sumThenReset(), (double) cell.sum.sumThenReset());
        });
    }
}
