package dev.upsum.flink;

import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.windowing.triggers.EventTimeTrigger;
import org.apache.flink.streaming.api.windowing.triggers.Trigger;
import org.apache.flink.streaming.api.windowing.triggers.TriggerResult;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;

/**
 * Flink's trigger for event time, for windows that do not merge. It does not set a row's timer again with each partial state: among many
 * timers, finding that it is there costs as much as finding the row.
 */
final class OncePerRowTrigger extends Trigger<Object, TimeWindow> {
    private static final long serialVersionUID = 1L;

    private final EventTimeTrigger flinks = EventTimeTrigger.create();

    @Override
    public TriggerResult onElement(Object partial, long timestamp, TimeWindow window, TriggerContext context)
            throws Exception {
        boolean isSet = ((PartialState) ((Tuple3<?, ?, ?>) partial).f2).rowHasTimers;
        return isSet && window.maxTimestamp() > context.getCurrentWatermark()
                ? TriggerResult.CONTINUE
                : flinks.onElement(partial, timestamp, window, context);
    }

    @Override
    public TriggerResult onEventTime(long time, TimeWindow window, TriggerContext context) {
        return flinks.onEventTime(time, window, context);
    }

    @Override
    public TriggerResult onProcessingTime(long time, TimeWindow window, TriggerContext context) throws Exception {
        return flinks.onProcessingTime(time, window, context);
    }

    @Override
    public void clear(TimeWindow window, TriggerContext context) throws Exception {
        flinks.clear(window, context);
    }
}
