package dev.upsum.benchmarks.offers;

/** Upsum, its peers and the limit. */
public enum Contender {
    UPSUM("Upsum"),
    SYNCHRONIZED("synchronized map"),
    ADDERS("map of adders"),
    MICROMETER("Micrometer"),
    OPEN_TELEMETRY("OpenTelemetry"),
    RESETTABLE("synchronized map, reset in place"),
    FLAT_ARRAY("flat array (the limit)");

    private final String label;

    Contender(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    Totals create(Workload workload) {
        return switch (this) {
            case UPSUM -> new UpsumTotals();
            case SYNCHRONIZED -> new SynchronizedTotals();
            case ADDERS -> new AdderTotals();
            case MICROMETER -> new MicrometerTotals();
            case OPEN_TELEMETRY -> new OpenTelemetryTotals();
            case RESETTABLE -> new ResettableTotals();
            case FLAT_ARRAY -> new FlatArrayTotals(workload.keys);
        };
    }
}
