package dev.upsum.flink;

import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * Runs {@link MergeTotals} for final totals, and gives it the last watermark exactly when the input ends. Flink's own
 * comes too soon if one task ends while the rest are idle, and never if all are idle when they end.
 */
final class GlobalTotalOperator<K, R> extends KeyedProcessOperator<K, Tuple3<K, long[], PartialState>, Tuple2<K, R>>
        implements BoundedOneInput {
    private static final Watermark LAST_BUT_ONE = new Watermark(Long.MAX_VALUE - 1);
    private static final long serialVersionUID = 1L;

    GlobalTotalOperator(FlinkAggregate<?, R> aggregate) {
        super(new MergeTotals<>(aggregate, false));
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        super.processWatermark(mark.getTimestamp() == Long.MAX_VALUE ? LAST_BUT_ONE : mark);
    }

    @Override
    public void endInput() throws Exception {
        // An idle operator's watermarks go nowhere.
        processWatermarkStatus(WatermarkStatus.ACTIVE);
        super.processWatermark(Watermark.MAX_WATERMARK);
    }
}
