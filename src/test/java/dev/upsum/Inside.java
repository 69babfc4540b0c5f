package dev.upsum;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EngineValidator;
import dev.upsum.internal.ingest.LaneWatch;

/** What tests may see of an aggregator's insides. */
public final class Inside {
    private Inside() {}

    static Engine<?, ?> engine(Drainable<?, ?> aggregator) {
        return Core.of((AnyAggregator<?, ?>) aggregator).engine();
    }

    public static void validate(Drainable<?, ?> aggregator) {
        EngineValidator.validate(engine(aggregator));
    }

    static LaneWatch watch(Drainable<?, ?> aggregator) {
        return new LaneWatch(engine(aggregator));
    }
}
