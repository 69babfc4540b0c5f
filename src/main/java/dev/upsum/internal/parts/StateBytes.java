package dev.upsum.internal.parts;

import dev.upsum.ResultPart;
import dev.upsum.internal.codec.StoredKind;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.io.FrameReader;
import dev.upsum.internal.io.FrameWriter;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A state that only Java can merge, as checked bytes. Its settings are stored beside it, as the part's kind. Immutable. */
public record StateBytes(
        String kind, RowFormat format, BiConsumer<Row, ByteOutput> writer, Function<ByteInput, Row> reader)
        implements Splitter {
    public PartSpec part(String name) {
        return new PartSpec(null, kind, name, ResultPart.Type.STATE, this);
    }

    public byte[] toBytes(Row state) {
        return FrameWriter.toBytes(frames -> {
            ByteOutput out = frames.nextItem();
            StoredKind.STATE.write(out);
            writer.accept(state, out);
        });
    }

    public Row fromBytes(byte[] bytes) {
        return FrameReader.fromBytes(bytes, frames -> {
            ByteInput in = frames.nextItem();
            StoredKind.STATE.expect(in);
            return reader.apply(in);
        });
    }

    @Override
    public List<PartSpec> parts() {
        return List.of(PartSpec.plain(kind, "count", ResultPart.Type.COUNT), part("state"));
    }

    @Override
    public void split(Row state, @Nullable Object[] values, int at) {
        values[at] = state.count();
        values[at + 1] = toBytes(state);
    }

    @Override
    public Row join(@Nullable Object[] values, int at) {
        return fromBytes((byte[]) Splitter.present(values[at + 1], "state"));
    }
}
