package dev.upsum.benchmarks;

import dev.upsum.benchmarks.harness.Target;
import dev.upsum.benchmarks.offers.Call;
import dev.upsum.benchmarks.offers.Workload;
import java.util.List;

/** A row of the offer benchmarks: the scene's parameters, and the target for its ratio at 2 threads. */
record OfferCase(String label, Target target, Workload workload, Call call, boolean drained, List<String> parameters) {
    static final int DRAIN_MILLIS = 400;

    private static final String OTHER_AGGREGATORS = "otherAggregators=true";

    static final OfferCase UNIFORM = of("1,000,000 uniform long keys", Target.atLeast(3), Workload.UNIFORM);
    static final OfferCase RANDOM = of("1,000,000 random 64-bit keys", Target.NONE, Workload.RANDOM);
    static final OfferCase BATCHED = of("1,000,000 keys through `offerAll`", Target.atLeast(4), Workload.UNIFORM)
            .through(Call.OFFER_ALL);
    static final OfferCase CAPPED = of("1,000,000 keys, capped at 2,000,000", Target.atLeast(2.5), Workload.UNIFORM)
            .with("maxKeys=2000000");
    static final OfferCase DRAINED = of("1,000,000 keys, drained every 400 ms", Target.atLeast(2.5), Workload.UNIFORM)
            .withDrains();
    static final OfferCase QUOTA = of("1,000,000 keys, `offer` then `get`", Target.atLeast(1), Workload.UNIFORM)
            .through(Call.OFFER_THEN_GET);
    static final OfferCase ZIPF = of("Zipf 1.1 over 1,000,000 keys", Target.atLeast(3), Workload.ZIPF);
    static final OfferCase DRAINED_ZIPF =
            of("Zipf 1.1, drained every 400 ms", Target.NONE, Workload.ZIPF).withDrains();
    static final OfferCase THOUSAND = of("1,000 keys", Target.atLeast(4), Workload.THOUSAND);
    static final OfferCase HOT = of("One hot key", Target.atLeast(2.3), Workload.HOT);
    static final OfferCase STRINGS =
            of("10,000 String keys", Target.atLeast(1.5).withFloor(1.2), Workload.STRINGS);
    static final OfferCase MANY_STRINGS = of("100,000 String keys", Target.NONE, Workload.MANY_STRINGS);
    static final OfferCase RECORDS = of("10,000 record keys", Target.atLeast(1.5), Workload.RECORDS);
    static final OfferCase SERIES = of("10,000 keys in a series of minutes", Target.atLeast(1.5), Workload.SERIES);
    static final OfferCase DRAINED_SERIES = of(
                    "10,000 keys in a series, drained every 400 ms", Target.atLeast(1.5), Workload.SERIES)
            .withDrains();
    static final OfferCase AFTER_OTHERS = of(
                    "1,000 keys, after other kinds of aggregator", Target.NONE, Workload.THOUSAND)
            .with(OTHER_AGGREGATORS);

    /** The main table. A row that shares the peers of another follows it, to be interleaved with them. */
    static final List<OfferCase> MAIN = List.of(
            UNIFORM,
            BATCHED,
            RANDOM,
            CAPPED,
            DRAINED,
            QUOTA,
            ZIPF,
            DRAINED_ZIPF,
            THOUSAND,
            AFTER_OTHERS,
            HOT,
            STRINGS,
            MANY_STRINGS,
            RECORDS,
            SERIES,
            DRAINED_SERIES);

    /** The rows of the chart: drains, the metrics libraries, and where a peer wins. */
    static final List<OfferCase> CHARTED =
            List.of(DRAINED, DRAINED_ZIPF, DRAINED_SERIES, THOUSAND, MANY_STRINGS, QUOTA);

    /** The rows of the second JDK and of allocation. */
    static final List<OfferCase> HEADLINE = List.of(UNIFORM, BATCHED, ZIPF, THOUSAND, HOT, STRINGS);

    /** The rows that are reported for other numbers and kinds of thread. */
    static final List<OfferCase> ACROSS_THREADS = List.of(UNIFORM, THOUSAND, HOT, DRAINED_SERIES);

    /** Rows outside the main table, for the quick mode. */
    static final List<OfferCase> OTHERS = List.of(
            of("1,000,000 keys, full, FOLD", Target.NONE, Workload.UNIFORM).with("maxKeys=1000000"),
            of("1,000,000 keys, full, REJECT", Target.NONE, Workload.UNIFORM)
                    .with("maxKeys=1000000", "whenFull=REJECT"),
            of("10,000,000 uniform long keys", Target.NONE, Workload.TEN_MILLION));

    private static OfferCase of(String label, Target target, Workload workload) {
        return new OfferCase(label, target, workload, Call.OFFER, false, List.of());
    }

    private OfferCase through(Call other) {
        return new OfferCase(label, target, workload, other, drained, parameters);
    }

    private OfferCase withDrains() {
        return new OfferCase(label, target, workload, call, true, parameters);
    }

    private OfferCase with(String... sceneParameters) {
        return new OfferCase(label, target, workload, call, drained, List.of(sceneParameters));
    }

    /** This row as the others run it: they have no batch call, and share no code with other aggregators. */
    OfferCase forPeers() {
        List<String> shared = parameters.stream()
                .filter(parameter -> !parameter.equals(OTHER_AGGREGATORS))
                .toList();
        return new OfferCase(label, target, workload, call == Call.OFFER_ALL ? Call.OFFER : call, drained, shared);
    }

    /** Away from 2 platform threads, Upsum should never be behind, and well ahead on one thread with few keys. */
    Target targetOn(Writers writers) {
        if (writers.virtual()) {
            return Target.atLeast(1);
        }
        return writers.count() == 2 ? target : Target.atLeast(writers.count() == 1 && equals(THOUSAND) ? 2 : 1);
    }
}
