package dev.upsum.flink;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The claims that a global task is waiting for, and how far they let its watermark go. */
final class OpenClaims {
    /** A task opens one claim for each key of a pane, and they are all equal. */
    private static final class Group {
        final long ceiling;
        int open;

        Group(long ceiling) {
            this.ceiling = ceiling;
        }
    }

    private final Map<Claim, Group> groups = new HashMap<>();
    private final TreeMap<Long, Integer> groupsByCeiling = new TreeMap<>();

    /** Watermarks that came before the claim are not held up: an event sent in its place would have met them too. */
    void open(Claim claim, long watermark) {
        Group group = groups.get(claim);
        if (group == null) {
            group = new Group(claim.due() > watermark ? claim.due() - 1 : watermark);
            groups.put(claim, group);
            groupsByCeiling.merge(group.ceiling, 1, Integer::sum);
        }
        group.open++;
    }

    /** Ignores an unknown claim: an unaligned checkpoint can fall between a claim's two records. */
    void settle(Claim claim) {
        Group group = groups.get(claim);
        if (group != null && --group.open == 0) {
            groups.remove(claim);
            groupsByCeiling.computeIfPresent(group.ceiling, (ceiling, count) -> count == 1 ? null : count - 1);
        }
    }

    /** The highest watermark that makes no claimed state late. */
    long ceiling() {
        return groupsByCeiling.isEmpty() ? Long.MAX_VALUE : groupsByCeiling.firstKey();
    }

    void clear() {
        groups.clear();
        groupsByCeiling.clear();
    }
}
