package dev.upsum.flink;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.windowing.assigners.MergingWindowAssigner;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.triggers.Trigger;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;

/**
 * Merges another assigner's windows into sessions, where those windows differ in length.
 *
 * <p>{@link TimeWindow#mergeWindows} reports no merge when a new window equals a session that exists. Flink then starts
 * that session afresh, and its events so far are lost. With one fixed gap that does no harm, as only a session that has
 * never grown can equal a new window. Here the two are reported as a merge, which keeps the state.
 */
final class Sessions<T> extends MergingWindowAssigner<T, TimeWindow> {
    private static final long serialVersionUID = 1L;

    private final WindowAssigner<T, TimeWindow> pieces;

    Sessions(WindowAssigner<T, TimeWindow> pieces) {
        this.pieces = pieces;
    }

    @Override
    public void mergeWindows(Collection<TimeWindow> windows, MergeCallback<TimeWindow> callback) {
        Set<TimeWindow> seen = new HashSet<>();
        for (TimeWindow window : windows) {
            if (!seen.add(window)) {
                // Existing sessions do not touch, so there is nothing else to merge. Flink changes the list.
                callback.merge(new ArrayList<>(List.of(window, window)), window);
                return;
            }
        }
        TimeWindow.mergeWindows(windows, callback);
    }

    @Override
    public Collection<TimeWindow> assignWindows(T element, long timestamp, WindowAssignerContext context) {
        return pieces.assignWindows(element, timestamp, context);
    }

    @Override
    public Trigger<T, TimeWindow> getDefaultTrigger() {
        return pieces.getDefaultTrigger();
    }

    @Override
    public TypeSerializer<TimeWindow> getWindowSerializer(ExecutionConfig config) {
        return pieces.getWindowSerializer(config);
    }

    @Override
    public boolean isEventTime() {
        return pieces.isEventTime();
    }
}
