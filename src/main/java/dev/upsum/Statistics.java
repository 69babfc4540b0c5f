package dev.upsum;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.ingest.EventRules;
import dev.upsum.internal.state.Latest;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.Moments;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.state.Statistic;
import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.state.exact.ExactKind;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.Rows;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
    final StateType<Summary> type;
    final @Nullable Distinct distinct;
    /** Shared by accumulators with no options of their own, of which there may be one for each key. */
    final EventRules defaultRules;

    private final String description;

    Statistics(boolean variance, boolean last, @Nullable Distinct distinct, @Nullable BinsKind bins, boolean exact) {
        this.distinct = distinct;
        Map<Statistic, String> kept = new LinkedHashMap<>();
        if (variance) {
            kept.put(Moments.INSTANCE, "variance");
        }
        if (last) {
            kept.put(Latest.INSTANCE, "last");
        }
        if (distinct != null) {
            kept.put(distinct.hll, "distinct " + distinct);
        }
        if (bins != null) {
            kept.put(bins, bins.toString());
        }
        if (exact) {
            kept.put(new ExactKind(distinct != null, last), "exact quantiles");
        }
        this.layout = new Layout(List.copyOf(kept.keySet()));
        this.type = new SummaryType();
        StringJoiner parts = new StringJoiner(", ").add("count, sum, min, max");
        kept.values().forEach(parts::add);
        this.description = parts.toString();
        this.defaultRules = rules(AggregatorBuilder.DEFAULT_OPTIONS);
    }

    EventRules rules(Options options) {
        return new EventRules(layout, distinct == null ? null : distinct.source, options);
    }

    @Nullable
    BinsKind bins() {
        return layout.find(BinsKind.class);
    }

    /** See {@link AggregatorBuilder#variance}. */
    public boolean hasVariance() {
        return layout.find(Moments.class) != null;
    }

    /** See {@link AggregatorBuilder#last}. */
    public boolean hasLast() {
        return layout.find(Latest.class) != null;
    }

    /** See {@link AggregatorBuilder#distinct}. */
    public Optional<Distinct> distinct() {
        return Optional.ofNullable(distinct);
    }

    /** The relative error of the quantile sketch; empty with exact quantiles, or none. */
    public OptionalDouble quantileError() {
        BinsKind bins = bins();
        return bins == null ? OptionalDouble.empty() : OptionalDouble.of(bins.relativeError());
    }

    /** See {@link AggregatorBuilder#exactQuantiles}. */
    public boolean hasExactQuantiles() {
        return layout.find(ExactKind.class) != null;
    }

    /** The summary of no events: the identity of {@link Summary#combine}. */
    public Summary empty() {
        return new Summary(this, layout.newRow());
    }

    /** Each option by the name of its method here, with null for one that is empty. Unmodifiable, and what Jackson writes. */
    @JsonValue
    public Map<String, @Nullable Object> toMap() {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        map.put("hasVariance", hasVariance());
        map.put("hasLast", hasLast());
        map.put("distinct", distinct == null ? null : distinct.toString());
        map.put("quantileError", Totals.unwrapped(quantileError()));
        map.put("hasExactQuantiles", hasExactQuantiles());
        return Collections.unmodifiableMap(map);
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

    private final class SummaryType extends StateType<Summary> {
        SummaryType() {
            super(layout, Statistics.this);
        }

        @Override
        public Summary finish(Row state) {
            return new Summary(Statistics.this, state);
        }

        @Override
        public Summary finish(Rows rows, int row) {
            return new Summary(Statistics.this, rows.page(row), rows.at(row), layout.isPlain() ? null : rows.peek(row));
        }
    }
}
