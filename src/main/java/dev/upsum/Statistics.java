package dev.upsum;

import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.table.Row;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Which statistics a {@link Summary} keeps beyond count, sum, min, max and mean. Summaries combine only when theirs are
 * equal. Immutable and thread-safe.
 */
public final class Statistics {
    final Layout layout;
    final Algebra<Summary> algebra;
    final @Nullable Distinct distinct;
    /** Shared by accumulators with no options of their own, of which there may be one for each key. */
    final Events defaultEvents;

    private final String description;

    Statistics(boolean variance, boolean last, @Nullable Distinct distinct, @Nullable BinsKind bins, boolean exact) {
        this.distinct = distinct;
        this.layout = new Layout(variance, last, distinct == null ? null : distinct.hll, bins, exact);
        this.algebra = new SummaryAlgebra();
        StringJoiner parts = new StringJoiner(", ").add("count, sum, min, max");
        if (variance) {
            parts.add("variance");
        }
        if (last) {
            parts.add("last");
        }
        if (distinct != null) {
            parts.add("distinct " + distinct);
        }
        if (bins != null || exact) {
            parts.add(bins == null ? "exact quantiles" : bins.toString());
        }
        this.description = parts.toString();
        this.defaultEvents = new Events(this, AggregatorBuilder.DEFAULT_OPTIONS);
    }

    /** See {@link AggregatorBuilder#variance}. */
    public boolean hasVariance() {
        return layout.momentsAt != Layout.NONE;
    }

    /** See {@link AggregatorBuilder#last}. */
    public boolean hasLast() {
        return layout.latestAt != Layout.NONE;
    }

    /** See {@link AggregatorBuilder#distinct}. */
    public Optional<Distinct> distinct() {
        return Optional.ofNullable(distinct);
    }

    /** The relative error of the quantile sketch; empty with exact quantiles, or none. */
    public OptionalDouble quantileError() {
        return layout.bins == null ? OptionalDouble.empty() : OptionalDouble.of(layout.bins.relativeError());
    }

    /** See {@link AggregatorBuilder#exactQuantiles}. */
    public boolean hasExactQuantiles() {
        return layout.exact != null;
    }

    /** The summary of no events: the identity of {@link Summary#combine}. */
    public Summary empty() {
        return new Summary(this, layout.newRow());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Statistics that && description.equals(that.description);
    }

    @Override
    public int hashCode() {
        return description.hashCode();
    }

    @Override
    public String toString() {
        return description;
    }

    private final class SummaryAlgebra extends Algebra<Summary> {
        SummaryAlgebra() {
            super(layout, Statistics.this);
        }

        @Override
        Summary finish(Row state) {
            return new Summary(Statistics.this, state);
        }
    }
}
