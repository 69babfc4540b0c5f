package dev.upsum.benchmarks.offers;

/** A cell under its own lock. It is a LongSummaryStatistics but for the reset, which lets a drain keep the keys. */
final class SynchronizedTotals extends MapTotals<SynchronizedTotals.Cell> {
    static final class Cell {
        private long count;
        private long sum;
        private long min = Long.MAX_VALUE;
        private long max = Long.MIN_VALUE;

        synchronized void add(long value) {
            count++;
            sum += value;
            min = Math.min(min, value);
            max = Math.max(max, value);
        }

        synchronized Tally read() {
            return new Tally(count, (double) sum);
        }

        synchronized Tally readThenReset() {
            Tally held = new Tally(count, (double) sum);
            count = 0;
            sum = 0;
            min = Long.MAX_VALUE;
            max = Long.MIN_VALUE;
            return held;
        }
    }

    SynchronizedTotals(Cap cap) {
        super(cap);
    }

    @Override
    Cell newCell(Object key) {
        return new Cell();
    }

    @Override
    void add(Cell cell, long value) {
        cell.add(value);
    }

    @Override
    double sum(Cell cell) {
        return cell.read().sum();
    }

    @Override
    public Tally tally() {
        return sumOverCells(Cell::read);
    }

    @Override
    public Tally drain() {
        return sumOverCells(Cell::readThenReset);
    }
}
