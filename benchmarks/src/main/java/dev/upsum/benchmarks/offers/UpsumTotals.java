package dev.upsum.benchmarks.offers;

import dev.upsum.Aggregator;
import dev.upsum.LongAggregator;

final class UpsumTotals implements Totals {
    final LongAggregator byLong = Aggregator.builder().buildForLongKeys();
    private final Aggregator<String> byString = Aggregator.builder().build();

    @Override
    public void offer(long key, long value) {
        byLong.offer(key, value);
    }

    @Override
    public void offer(String key, long value) {
        byString.offer(key, value);
    }

    @Override
    public Tally tally() {
        return Tally.of(byLong.snapshot().total().combine(byString.snapshot().total()));
    }

    @Override
    public Tally drain() {
        return Tally.of(byLong.drain().total().combine(byString.drain().total()));
    }
}
