package dev.upsum;

import dev.upsum.internal.engine.Tuning;
import dev.upsum.internal.engine.Tuning.Route;

/** Each way that an event can take to its row, on demand. All but the first have sizes that a few events fill. */
public enum Way {
    /** As in production. */
    USUAL(Route.ADAPTIVE),
    DIRECT(Route.DIRECT),
    SHARED(Route.SHARED),
    /** Shared, for events that cannot go into a lane of the thread's own. */
    OWNED(Route.OWNED),
    /** Lanes keep ending, and so changing hands. */
    RESTLESS(Route.RESTLESS);

    private final Route route;

    Way(Route route) {
        this.route = route;
    }

    static Way of(int seed) {
        return values()[seed % values().length];
    }

    public AggregatorBuilder on(AggregatorBuilder builder) {
        return this == USUAL ? builder : builder.tuning(new Tuning(route, 4, 6, 4, 8, 32, 16));
    }

    /** Smaller still, for checks that try every interleaving. */
    AggregatorBuilder tiny() {
        return Aggregator.builder().tuning(new Tuning(route, 2, 2, 2, 2, 2, 2));
    }
}
