package dev.upsum.postgres;

import dev.upsum.AnyAggregator;
import dev.upsum.Drainable;
import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.Snapshot;
import dev.upsum.Statistics;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.StringJoiner;

/** What an aggregator needs of its table, as far as that is known with no database. */
record TableSpec<K, V>(
        String name,
        KeyColumns<K> keys,
        ResultParts<V> parts,
        Optional<String> bucketsLabel,
        Optional<TimeBuckets> buckets) {
    TableSpec(String name, KeyColumns<K> keys, ResultParts<V> parts, Optional<String> bucketsLabel) {
        this(name, keys, parts, bucketsLabel, bucketsLabel.flatMap(SummaryParts::parseTimeBuckets));
    }

    static <K, V> TableSpec<K, V> of(String name, KeyColumns<K> keys, Drainable<K, V> aggregator) {
        Snapshot<K, V> sample = emptySnapshotOf(aggregator);
        return new TableSpec<>(name, keys, ResultParts.of(sample), SummaryParts.timeBuckets(sample));
    }

    static <K, V> Snapshot<K, V> emptySnapshotOf(Drainable<K, V> source) {
        return source instanceof AnyAggregator<K, V> ours
                ? ours.emptySnapshot()
                : source.snapshot().filter(key -> false);
    }

    boolean hasMeasures() {
        return parts.list().get(0).kind().equals("measures");
    }

    void requireSettingsOf(Snapshot<K, V> snapshot) {
        try {
            parts.requireAll(ResultParts.of(snapshot));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("the table " + name + " has other settings: " + e.getMessage(), e);
        }
        try {
            buckets().ifPresent(own -> SummaryParts.requireTimeBuckets(rowsToCheck(snapshot), own));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("the table " + name + " has other time buckets: " + e.getMessage(), e);
        }
    }

    /** Programs for 0.1.0 may put a roll-up's rows at any times, so in its kind of table only their length is checked. */
    private Snapshot<K, V> rowsToCheck(Snapshot<K, V> snapshot) {
        boolean mayBeRolledUp = SummaryParts.timeBuckets(snapshot).isEmpty();
        return mayBeRolledUp && statisticsInColumns().isPresent() ? snapshot.filter(key -> false) : snapshot;
    }

    private Optional<Statistics> statisticsInColumns() {
        return parts.empty().statistics().filter(kept -> !kept.hasExactQuantiles());
    }

    /** A table has the oldest format that will do, and 0.1.0 opens the first. */
    TableComment comment(boolean hasHllType, String suffix) {
        StringJoiner settings = new StringJoiner("; ").add("key " + keys.names());
        Optional<Statistics> inColumns = statisticsInColumns();
        inColumns.ifPresentOrElse(
                kept -> describe(kept, settings),
                () -> settings.add(
                        hasMeasures()
                                ? "measures"
                                : parts.empty().statistics().isPresent() ? "exact quantiles" : "state"));
        int format = inColumns.isEmpty() ? 3 : hasHllType || !suffix.isEmpty() ? 2 : 1;
        return new TableComment(format, settings.toString(), suffix, bucketsLabel);
    }

    private void describe(Statistics statistics, StringJoiner settings) {
        if (statistics.hasVariance()) {
            settings.add("variance");
        }
        if (statistics.hasLast()) {
            settings.add("last");
        }
        for (ResultPart part : parts.list()) {
            if (part.type() == ResultPart.Type.HLL) {
                settings.add(
                        "distinct " + SummaryParts.idKind(statistics.distinct().orElseThrow()) + " " + part.hllType());
            }
        }
        statistics
                .quantileError()
                .ifPresent(error -> settings.add("quantiles "
                        + BigDecimal.valueOf(error).stripTrailingZeros().toPlainString()));
    }
}
