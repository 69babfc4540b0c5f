package dev.upsum;

/** Each optional statistic alone, and all of them together. */
enum StatisticSet {
    PLAIN,
    VARIANCE,
    LAST,
    DISTINCT,
    SKETCH,
    EXACT,
    ALL_WITH_SKETCH,
    ALL_WITH_EXACT;

    AggregatorBuilder builder() {
        AggregatorBuilder builder = Aggregator.builder();
        return switch (this) {
            case PLAIN -> builder;
            case VARIANCE -> builder.variance();
            case LAST -> builder.last();
            case DISTINCT -> builder.distinct(Distinct.longIds());
            case SKETCH -> builder.quantiles();
            case EXACT -> builder.exactQuantiles(10_000_000);
            case ALL_WITH_SKETCH -> SKETCH.builder().variance().last().distinct(Distinct.longIds());
            case ALL_WITH_EXACT -> EXACT.builder().variance().last().distinct(Distinct.longIds());
        };
    }

    boolean countsIds() {
        return this == DISTINCT || this == ALL_WITH_SKETCH || this == ALL_WITH_EXACT;
    }
}
