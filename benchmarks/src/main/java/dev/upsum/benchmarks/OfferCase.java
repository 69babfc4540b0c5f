package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Workload;
import java.util.List;

/** A row that several sections measure, with its target at 2 threads. */
record OfferCase(String label, Workload workload, String method, Target target) {
    static final OfferCase UNIFORM = of("1,000,000 uniform long keys", Workload.UNIFORM, 3, 2);
    static final OfferCase BATCHED = new OfferCase(
            "1,000,000 keys through `offerAll`",
            Workload.UNIFORM,
            "offerAll",
            Target.atLeast(4).withFloor(3));
    static final OfferCase ZIPF = of("Zipf 1.1 over 1,000,000 keys", Workload.ZIPF, 3, 2);
    static final OfferCase THOUSAND = of("1,000 keys", Workload.THOUSAND, 3, 1.5);
    static final OfferCase HOT = of("One hot key", Workload.HOT, 2, 1.3);
    static final OfferCase STRINGS = of("10,000 String keys", Workload.STRINGS, 1.5, 1.2);
    static final OfferCase TEN_MILLION =
            new OfferCase("10,000,000 uniform long keys", Workload.TEN_MILLION, "offer", Target.NONE);

    static final List<OfferCase> HEADLINE = List.of(UNIFORM, BATCHED, ZIPF, THOUSAND, HOT, STRINGS);

    private static OfferCase of(String label, Workload workload, double goal, double floor) {
        return new OfferCase(label, workload, "offer", Target.atLeast(goal).withFloor(floor));
    }
}
