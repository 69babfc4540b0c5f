package dev.upsum.benchmarks.offers;

/** Upsum, its peers, and two baselines that cannot be read while threads offer. */
public enum Contender {
    UPSUM("Upsum"),
    SYNCHRONIZED("synchronized map"),
    ADDERS("map of adders"),
    MICROMETER("Micrometer"),
    OPEN_TELEMETRY("OpenTelemetry"),
    PER_THREAD("per-thread maps (no live reads)"),
    FLAT_ARRAY("flat array (the limit)");

    private final String label;

    Contender(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    Totals create(Workload workload, Cap cap) {
        return switch (this) {
            case UPSUM -> new UpsumTotals(workload, cap);
            case SYNCHRONIZED -> new SynchronizedTotals(cap);
            case ADDERS -> new AdderTotals(cap);
            case MICROMETER -> new MicrometerTotals(cap);
            case OPEN_TELEMETRY -> new OpenTelemetryTotals(cap);
            case PER_THREAD -> new PerThreadTotals();
            case FLAT_ARRAY -> new FlatArrayTotals(workload.keys);
        };
    }
}
