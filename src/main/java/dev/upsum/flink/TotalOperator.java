package dev.upsum.flink;

import java.time.Duration;
import java.util.Map;

/** The local step without windows: one partial state per key, which no watermark makes late. */
final class TotalOperator<T, K> extends LocalOperator<T, K> {
    private static final long[] NO_WINDOWS = {};
    private static final long NO_TIMER = 0;
    private static final long serialVersionUID = 1L;

    private final long periodMillis;
    private transient Map<K, PartialState> partials = Map.of();

    private TotalOperator(Step<T, K> step, long periodMillis) {
        super(step);
        this.periodMillis = periodMillis;
    }

    static <T, K> TotalOperator<T, K> untilFull(Step<T, K> step) {
        return new TotalOperator<>(step, NO_TIMER);
    }

    static <T, K> TotalOperator<T, K> every(Duration period, Step<T, K> step) {
        return new TotalOperator<>(step, period.toMillis());
    }

    @Override
    public void open() throws Exception {
        super.open();
        partials = newTable();
        if (periodMillis != NO_TIMER) {
            sendAllEvery(periodMillis);
        }
    }

    @Override
    void hold(K key, T event, long timestamp) {
        PartialState partial = partials.get(key);
        if (partial == null) {
            partial = newPartial();
            partials.put(ownCopy(key), partial);
        }
        add(event, partial);
    }

    @Override
    void sendDueAt(long watermark) {
        if (watermark == Long.MAX_VALUE) {
            partials.forEach((key, partial) -> send(key, NO_WINDOWS, partial));
            partials = newTable();
        }
    }
}
