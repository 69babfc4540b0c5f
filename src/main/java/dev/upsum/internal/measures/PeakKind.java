package dev.upsum.internal.measures;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.table.Row;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The greatest or least long, as two words: 1, and the value. For the least its bits are flipped, which reverses the order. */
public final class PeakKind extends Kind {
    public static final PeakKind MAX = new PeakKind("maxLong", 0);
    public static final PeakKind MIN = new PeakKind("minLong", -1);

    private final long flip;

    private PeakKind(String label, long flip) {
        super(label, Shape.GREATEST, 2);
        this.flip = flip;
    }

    public <T> Definition<T> of(String name, ToLongFunction<? super T> value) {
        requireNonNull(value, "value");
        return new Definition<>(name, this, (event, to, at) -> set(to.words, at, value.applyAsLong(event)));
    }

    private void set(long[] words, int at, long value) {
        words[at] = 1;
        words[at + 1] = value ^ flip;
    }

    @Override
    boolean isEvent(long[] event, int at) {
        return event[at] == 1 || (event[at] | event[at + 1]) == 0;
    }

    @Override
    OptionalLong result(Row row, Slot slot) {
        return row.words[slot.at()] == 0 ? OptionalLong.empty() : OptionalLong.of(row.words[slot.at() + 1] ^ flip);
    }

    @Override
    void write(Row row, Slot slot, ByteOutput out) {
        result(row, slot).ifPresent(out::writeSigned);
    }

    @Override
    void read(Row row, Slot slot, ByteInput in) {
        set(row.words, slot.at(), in.readSigned());
    }

    @Override
    List<PartSpec> parts() {
        return List.of(PartSpec.plain(label, "", flip == 0 ? ResultPart.Type.MAX_LONG : ResultPart.Type.MIN_LONG));
    }

    @Override
    void split(Row row, Slot slot, @Nullable Object[] values, int at) {
        result(row, slot).ifPresent(value -> values[at] = value);
    }

    @Override
    void join(Row row, Slot slot, @Nullable Object[] values, int at) {
        if (values[at] instanceof Long value) {
            set(row.words, slot.at(), value);
        }
    }
}
