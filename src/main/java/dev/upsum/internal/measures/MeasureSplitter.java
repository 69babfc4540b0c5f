package dev.upsum.internal.measures;

import dev.upsum.ResultPart;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.parts.Splitter;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.table.Row;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The parts of a row of measures: its count, and then each measure's own. Immutable. */
final class MeasureSplitter implements Splitter {
    private final MeasureFormat format;
    private final Slot[] slots;
    private final int[] starts;
    private final List<PartSpec> parts = new ArrayList<>();

    MeasureSplitter(MeasureFormat format, List<Slot> listed) {
        this.format = format;
        this.slots = listed.toArray(Slot[]::new);
        this.starts = new int[slots.length];
        parts.add(PartSpec.plain("measures", "count", ResultPart.Type.COUNT));
        for (int i = 0; i < slots.length; i++) {
            Slot slot = slots[i];
            starts[i] = parts.size();
            slot.kind().parts().forEach(part -> parts.add(part.ofMeasure(slot.name(), slot.kind().label)));
        }
    }

    @Override
    public List<PartSpec> parts() {
        return parts;
    }

    @Override
    public void split(Row state, @Nullable Object[] values, int at) {
        Row row = format.caughtUp(state);
        values[at] = row.count();
        for (int i = 0; i < slots.length; i++) {
            slots[i].kind().split(row, slots[i], values, at + starts[i]);
        }
    }

    @Override
    public Row join(@Nullable Object[] values, int at) {
        Row row = RowCodec.withCount(format, Splitter.countOf(values[at]));
        for (int i = 0; i < slots.length; i++) {
            try {
                slots[i].kind().join(row, slots[i], values, at + starts[i]);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("in the measure \"" + slots[i].name() + "\", " + e.getMessage(), e);
            }
        }
        return row;
    }
}
