package dev.upsum;

import dev.upsum.internal.codec.StoredKind;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.io.FrameReader;
import dev.upsum.internal.io.FrameWriter;
import dev.upsum.internal.state.RowCodec;

/** The stored form of one {@link Summary}. */
final class SummaryCodec {
    private SummaryCodec() {}

    static byte[] toBytes(Summary summary) {
        return FrameWriter.toBytes(frames -> {
            ByteOutput out = frames.nextItem();
            StoredKind.SUMMARY.write(out);
            StatisticsCodec.write(summary.statistics, out);
            RowCodec.write(summary.statistics.layout, summary.state(), out);
        });
    }

    static Summary fromBytes(byte[] bytes) {
        return FrameReader.fromBytes(bytes, frames -> {
            ByteInput in = frames.nextItem();
            StoredKind.SUMMARY.expect(in);
            Statistics statistics = StatisticsCodec.read(in);
            return new Summary(statistics, RowCodec.read(statistics.layout, in));
        });
    }
}
