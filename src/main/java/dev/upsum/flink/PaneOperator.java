package dev.upsum.flink;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.jspecify.annotations.Nullable;

/**
 * The local step for windows that do not merge. Events that fall in the same windows share a pane, so an event is added
 * once however many sliding windows hold it.
 */
final class PaneOperator<T, K> extends LocalOperator<T, K> {
    /** The longest that a claim keeps a window open. */
    private static final long CLAIM_MILLIS = 1_000;

    private static final long serialVersionUID = 1L;

    private static final class Pane<K> {
        final List<TimeWindow> windows;
        final long[] bounds;
        /** The watermark that closes the first of the windows. */
        final long due;

        final @Nullable Claim claim;

        final Map<K, PartialState> partials;
        long earliestEvent = Long.MAX_VALUE;
        long latestEvent = Long.MIN_VALUE;

        Pane(Collection<TimeWindow> windows, long due, @Nullable Claim claim, Map<K, PartialState> partials) {
            this.partials = partials;
            this.windows = List.copyOf(windows);
            long[] plain = CarriedWindows.boundsOf(windows);
            this.bounds = claim == null ? plain : claim.settling(plain);
            this.due = due;
            this.claim = claim;
        }
    }

    private final WindowAssigner<? super T, TimeWindow> assigner;
    /** Whether an event between two others in time is sure to share their pane. */
    private final boolean panesAreIntervals;

    private transient Map<List<TimeWindow>, Pane<K>> panes;
    private transient PriorityQueue<Pane<K>> byDue;
    private transient @Nullable Pane<K> recent;
    /** Random, as a task's number may be another's in records that a restore brings back. */
    private transient long claimant;

    private transient boolean timerStarted;

    @SuppressWarnings("NullAway.Init") // open() makes what cannot be serialized.
    PaneOperator(Step<T, K> step, WindowAssigner<? super T, TimeWindow> assigner) {
        super(step);
        this.assigner = assigner;
        this.panesAreIntervals = assigner.getClass() == TumblingEventTimeWindows.class
                || assigner.getClass() == SlidingEventTimeWindows.class;
    }

    @Override
    public void open() throws Exception {
        super.open();
        claimant = ThreadLocalRandom.current().nextLong();
        panes = new HashMap<>();
        byDue = new PriorityQueue<>(Comparator.comparingLong(pane -> pane.due));
    }

    @Override
    void hold(K key, T event, long timestamp) {
        Pane<K> pane = paneOf(event, timestamp);
        if (pane == null) {
            return;
        }
        PartialState partial = pane.partials.get(key);
        if (partial == null) {
            partial = newPartial();
            pane.partials.put(ownCopy(key), partial);
            if (pane.claim != null) {
                sendClaim(key, pane.claim);
            }
        }
        add(event, partial);
        // A late event goes on alone, and meets the fate that it would meet without this operator.
        if (pane.due <= watermark()) {
            sendDueAt(watermark());
        }
    }

    @Override
    void sendDueAt(long watermark) {
        while (!byDue.isEmpty() && byDue.peek().due <= watermark) {
            Pane<K> pane = byDue.remove();
            panes.remove(pane.windows);
            recent = null;
            pane.partials.forEach((key, partial) -> send(key, pane.bounds, partial));
        }
    }

    /** Null for an event in no window. */
    private @Nullable Pane<K> paneOf(T event, long timestamp) {
        Pane<K> pane = recent;
        if (panesAreIntervals && pane != null && pane.earliestEvent <= timestamp && timestamp <= pane.latestEvent) {
            return pane;
        }
        Collection<TimeWindow> windows = assigner.assignWindows(event, timestamp, CarriedWindows.SYSTEM_TIME);
        if (windows.isEmpty()) {
            return null;
        }
        pane = panes.computeIfAbsent(List.copyOf(windows), this::newPane);
        // A tumbling window is its pane, so the assigner is not asked again at each new millisecond.
        boolean isWindow = assigner.getClass() == TumblingEventTimeWindows.class;
        pane.earliestEvent = Math.min(pane.earliestEvent, isWindow ? pane.bounds[0] : timestamp);
        pane.latestEvent = Math.max(pane.latestEvent, isWindow ? pane.due : timestamp);
        recent = pane;
        return pane;
    }

    private Pane<K> newPane(List<TimeWindow> windows) {
        long due = windows.stream().mapToLong(TimeWindow::maxTimestamp).min().orElseThrow();
        Pane<K> pane = new Pane<>(windows, due, mayBeIgnored() && due > watermark() ? newClaim(due) : null, newTable());
        byDue.add(pane);
        return pane;
    }

    private Claim newClaim(long due) {
        if (!timerStarted) {
            timerStarted = true;
            sendAllEvery(CLAIM_MILLIS);
        }
        return new Claim(claimant, due);
    }
}
