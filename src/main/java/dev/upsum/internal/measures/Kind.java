package dev.upsum.internal.measures;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.table.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a measure keeps, whatever functions feed it. An event that it does not take has zeros for its words. Immutable. */
public abstract class Kind {
    /** How its words take an event. A row has its measures in this order. */
    enum Shape {
        /** Each word is added to. */
        SUMS,
        /** Its words are one number, highest part first, which is replaced by a greater one. */
        GREATEST,
        /** It is a row of another format. */
        NESTED
    }

    /** Stored with its states, which only a kind with the same label reads. So it never changes. */
    final String label;

    final Shape shape;
    final int words;

    Kind(String label, Shape shape, int words) {
        this.label = label;
        this.shape = shape;
        this.words = words;
    }

    int eventWords() {
        return words;
    }

    int refs() {
        return 0;
    }

    /** Kinds with the same signature have the same type of result. */
    public String signature() {
        return label;
    }

    /** Whether their states can be merged. */
    boolean matches(Kind other) {
        return label.equals(other.label);
    }

    @Override
    public String toString() {
        return label;
    }

    /** Whether its functions could have given these words, which were read from a file. */
    abstract boolean isEvent(long[] event, int at);

    /** Of a row that no longer changes. It may be {@link Results.Deferred}. */
    abstract @Nullable Object result(Row row, Slot slot);

    /** Writes nothing if the measure is empty. */
    abstract void write(Row row, Slot slot, ByteOutput out);

    /** Reads a state that is not empty, into a row that already has its count. */
    abstract void read(Row row, Slot slot, ByteInput in);

    /** As a database keeps it. {@link MeasureSplitter} says whose they are. */
    abstract List<PartSpec> parts();

    /** Sets a value for each part, from {@code at} on, where all are null. */
    abstract void split(Row row, Slot slot, @Nullable Object[] values, int at);

    /** The inverse of {@link #split}, into a row that already has its count. */
    abstract void join(Row row, Slot slot, @Nullable Object[] values, int at);
}
