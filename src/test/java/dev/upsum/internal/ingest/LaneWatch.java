package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EngineValidator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Notes which ways an aggregator's events have been seen to take. Thread-safe. */
public final class LaneWatch {
    /** One way, or one thing that happens on it. */
    public enum Seen {
        SHARED_LANE,
        OWNED_LANE,
        SUB_ROWS,
        /** An event went straight into a sub-row. */
        BYPASS,
        /** A lane that had events is gone. */
        ENDED_LANE
    }

    private final Engine<?, ?> engine;
    private final Set<Seen> seen = ConcurrentHashMap.newKeySet();
    private volatile Lane earlier;

    public LaneWatch(Engine<?, ?> engine) {
        this.engine = engine;
    }

    /** Changes nothing in the aggregator, and takes none of its locks. */
    public Set<Seen> look() {
        List<Lane> lanes = lanes();
        Lane used = earlier;
        if (used != null && !lanes.contains(used)) {
            seen.add(Seen.ENDED_LANE);
        }
        for (Lane lane : lanes) {
            if (!lane.isSettled()) {
                seen.add(lane.owner == null ? Seen.SHARED_LANE : Seen.OWNED_LANE);
                earlier = lane;
            }
            if (lane.wasBypassed()) {
                seen.add(Seen.BYPASS);
            }
            if (lane.hasSubRows()) {
                seen.add(Seen.SUB_ROWS);
            }
        }
        return seen;
    }

    public long largestLaneBytes() {
        return lanes().stream().mapToLong(Lane::heapBytes).max().orElse(0);
    }

    public long allLanesBytes() {
        return lanes().stream().mapToLong(Lane::heapBytes).sum();
    }

    private List<Lane> lanes() {
        return EngineValidator.bufferOf(engine) instanceof Lanes all ? all.list() : List.of();
    }
}
