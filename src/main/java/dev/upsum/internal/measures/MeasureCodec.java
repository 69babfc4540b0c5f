package dev.upsum.internal.measures;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.table.Row;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The stored form of rows of measures, as docs/format.md specifies it: their names and kinds, and then any number of rows. Immutable. */
public final class MeasureCodec {
    private final MeasureFormat format;
    private final Predicate<String> dropped;
    private final Map<String, Slot> byName;

    /** By name. */
    private final Slot[] slots;

    private final byte[] ownNames;

    MeasureCodec(MeasureFormat format, List<Slot> listed, Predicate<String> dropped) {
        this.format = format;
        this.dropped = dropped;
        this.byName = listed.stream().collect(Collectors.toMap(Slot::name, slot -> slot));
        this.slots = listed.stream().sorted(Comparator.comparing(Slot::name)).toArray(Slot[]::new);
        ByteOutput out = new ByteOutput();
        out.writeUnsigned(slots.length);
        for (Slot slot : slots) {
            out.writeString(slot.name());
            out.writeString(slot.kind().label);
        }
        this.ownNames = out.toByteArray();
    }

    /** As this one, if every measure that it lacks were dropped. */
    public MeasureCodec droppingUnknown() {
        return new MeasureCodec(format, List.of(slots), name -> !byName.containsKey(name));
    }

    public void writeNames(ByteOutput out) {
        out.writeBytes(ownNames);
    }

    /** Returns the reader of the rows that follow. */
    public Function<ByteInput, Row> readNames(ByteInput in) {
        byte[] names = in.readBytes();
        @Nullable Slot[] targets = Arrays.equals(names, ownNames) ? slots : targetsOf(new ByteInput(names));
        return rows -> read(targets, rows);
    }

    /** Where each stored measure goes; null if it is dropped. */
    private @Nullable Slot[] targetsOf(ByteInput in) {
        @Nullable Slot[] targets = new Slot[in.readAtMost(AllOf.MOST_MEASURES, "the number of measures")];
        Set<String> seen = new HashSet<>();
        for (int i = 0; i < targets.length; i++) {
            String name = in.readString();
            String label = in.readString();
            if (!seen.add(name)) {
                throw ByteInput.damaged("the measure \"" + name + "\" is there twice");
            }
            targets[i] = dropped.test(name) ? null : targetOf(name, label);
        }
        in.requireEnd();
        return targets;
    }

    private Slot targetOf(String name, String label) {
        Slot slot = byName.get(name);
        if (slot == null) {
            throw new IllegalArgumentException("the data holds the measure \"" + name + "\", a " + label
                    + ", which this reader lacks; list that measure, or list Measure.dropped(\"" + name
                    + "\") to go on without what it holds");
        }
        if (!slot.kind().label.equals(label)) {
            throw new IllegalArgumentException("the data holds the measure \"" + name + "\" as " + label
                    + ", but this reader has it as " + slot.kind().label
                    + "; give the new one another name, and keep or drop the old one");
        }
        return slot;
    }

    public void write(Row held, ByteOutput out) {
        Row row = format.caughtUp(held);
        out.writeUnsigned(row.count());
        ByteOutput state = new ByteOutput();
        for (int i = 0; row.count() > 0 && i < slots.length; i++) {
            state.clear();
            slots[i].kind().write(row, slots[i], state);
            out.writeBytes(state.toByteArray());
        }
    }

    private Row read(@Nullable Slot[] targets, ByteInput in) {
        Row row = RowCodec.readCount(format, in);
        for (int i = 0; row.count() > 0 && i < targets.length; i++) {
            ByteInput state = new ByteInput(in.readBytes());
            Slot slot = targets[i];
            if (slot != null && state.remaining() > 0) {
                slot.kind().read(row, slot, state);
                state.requireEnd();
            }
        }
        return row;
    }

    /** A state that says which measures it has. */
    byte[] toBytes(Row row) {
        ByteOutput out = new ByteOutput();
        writeNames(out);
        write(row, out);
        return out.toByteArray();
    }

    Row fromBytes(byte[] bytes) {
        ByteInput in = new ByteInput(bytes);
        Row row = readNames(in).apply(in);
        in.requireEnd();
        return row;
    }
}
