package dev.upsum.flink;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.windowing.assigners.DynamicEventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.MergingWindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.triggers.EventTimeTrigger;
import org.apache.flink.streaming.api.windowing.triggers.Trigger;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Assigns a partial state to the windows of its events, which it carries as pairs of start and end. They are never
 * worked out a second time, so the two steps cannot disagree about them.
 */
final class CarriedWindows extends WindowAssigner<Object, TimeWindow> {
    static final WindowAssignerContext SYSTEM_TIME = new WindowAssignerContext() {
        @Override
        public long getCurrentProcessingTime() {
            return System.currentTimeMillis();
        }
    };

    private static final long serialVersionUID = 1L;

    private static final class Recent {
        final long[] bounds;
        final List<TimeWindow> windows;

        Recent(long[] bounds) {
            this.bounds = bounds.clone();
            this.windows = IntStream.range(0, bounds.length / 2)
                    .mapToObj(i -> new TimeWindow(bounds[2 * i], bounds[2 * i + 1]))
                    .toList();
        }
    }

    private transient @Nullable Recent recent;

    /** Refuses windows whose results would differ from those of Flink's own window operator. */
    static void checkCanCarry(WindowAssigner<?, TimeWindow> windows) {
        if (!windows.isEventTime() || !(windows.getDefaultTrigger() instanceof EventTimeTrigger)) {
            throw refusal(windows, "they do not close by the watermark");
        }
        if (windows instanceof MergingWindowAssigner
                && !(windows instanceof EventTimeSessionWindows || windows instanceof DynamicEventTimeSessionWindows)) {
            throw refusal(windows, "they merge by a rule of their own");
        }
        if (windows instanceof TumblingEventTimeWindows tumbling && isStaggered(tumbling)) {
            throw refusal(windows, "they are staggered, so each task would start them at another time");
        }
    }

    static long[] boundsOf(Collection<TimeWindow> windows) {
        long[] bounds = new long[2 * windows.size()];
        int next = 0;
        for (TimeWindow window : windows) {
            bounds[next++] = window.getStart();
            bounds[next++] = window.getEnd();
        }
        return bounds;
    }

    @Override
    public Collection<TimeWindow> assignWindows(Object partial, long timestamp, WindowAssignerContext context) {
        long[] bounds = (long[]) ((Tuple3<?, ?, ?>) partial).f1;
        // Partial states come a pane at a time, and Flink keeps the window with each row and timer.
        Recent known = recent;
        if (known == null || !Arrays.equals(known.bounds, bounds)) {
            known = new Recent(bounds);
            recent = known;
        }
        return known.windows;
    }

    @Override
    public Trigger<Object, TimeWindow> getDefaultTrigger() {
        return EventTimeTrigger.create();
    }

    @Override
    public TypeSerializer<TimeWindow> getWindowSerializer(ExecutionConfig config) {
        return new TimeWindow.Serializer();
    }

    @Override
    public boolean isEventTime() {
        return true;
    }

    // Flink does not expose the stagger, but it shows: fresh copies, asked at different times, disagree.
    private static boolean isStaggered(TumblingEventTimeWindows windows) {
        return !firstWindowAt(0, windows).equals(firstWindowAt(1, windows));
    }

    private static List<TimeWindow> firstWindowAt(long now, TumblingEventTimeWindows windows) {
        WindowAssignerContext context = new WindowAssignerContext() {
            @Override
            public long getCurrentProcessingTime() {
                return now;
            }
        };
        return List.copyOf(InstantiationUtil.cloneUnchecked(windows).assignWindows("any event", 0, context));
    }

    private static IllegalArgumentException refusal(WindowAssigner<?, ?> windows, String reason) {
        return new IllegalArgumentException("cannot aggregate " + windows + " before the shuffle, as " + reason
                + "; use event-time windows, or FlinkAggregate.inWindows on a keyed stream");
    }
}
