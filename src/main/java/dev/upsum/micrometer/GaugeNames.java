package dev.upsum.micrometer;

/** The parts of the top keys' names that Prometheus reserves, and their stand-ins. */
enum GaugeNames {
    DEFAULT("count", "sum", "quantile", "quantile"),

    // The quantile's gauge is renamed with its tag, as a registry may refuse one name with two sets of tags.
    PROMETHEUS("events", "sum.of.values", "quantile.value", "q");

    final String count;
    final String sum;
    final String quantile;
    final String quantileTag;

    GaugeNames(String count, String sum, String quantile, String quantileTag) {
        this.count = count;
        this.sum = sum;
        this.quantile = quantile;
        this.quantileTag = quantileTag;
    }
}
