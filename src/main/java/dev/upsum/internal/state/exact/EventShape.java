package dev.upsum.internal.state.exact;

import dev.upsum.internal.state.exact.ExactKind.EventVisitor;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/**
 * How a block packs the details of an event (all but its value) into a record of bytes. A field that no event of the
 * block needs takes no room. Of a time only the low bytes are kept; the block's earliest time supplies the rest.
 */
final class EventShape {
    // Each width of time includes the bits of the narrower ones, so that "or" gives the shape that fits both.
    private static final int TIME_16 = 0b001;
    private static final int TIME_32 = 0b011;
    private static final int TIME_64 = 0b111;
    private static final int RESIDUAL = 1 << 3;
    private static final int NANOS = 1 << 4;
    private static final int ID = 1 << 5;
    private static final int ARRIVAL = 1 << 6;

    private static final VarHandle CHARS = view(char[].class);
    private static final VarHandle INTS = view(int[].class);
    private static final VarHandle LONGS = view(long[].class);
    private static final EventShape[] ALL =
            IntStream.range(0, 2 * ARRIVAL).mapToObj(EventShape::new).toArray(EventShape[]::new);

    final int recordBytes;
    private final int fields;
    private final int residualAt;
    private final int nanosAt;
    private final int idAt;
    private final int arrivalAt;

    private EventShape(int fields) {
        this.fields = fields;
        residualAt = has(TIME_16) ? 1 << Integer.bitCount(fields & TIME_64) : 0;
        nanosAt = residualAt + (has(RESIDUAL) ? Short.BYTES : 0);
        idAt = nanosAt + (has(NANOS) ? Integer.BYTES : 0);
        arrivalAt = idAt + (has(ID) ? 1 + Long.BYTES : 0);
        recordBytes = arrivalAt + (has(ARRIVAL) ? Character.BYTES : 0);
    }

    private static VarHandle view(Class<?> arrayType) {
        return MethodHandles.byteArrayViewVarHandle(arrayType, ByteOrder.nativeOrder());
    }

    static EventShape narrowest(boolean keepsOrder) {
        return ALL[keepsOrder ? ARRIVAL : 0];
    }

    /** This shape, widened to hold times that lie {@code span} (unsigned) apart and the given details. */
    EventShape fitting(long span, int residual, int nanos, boolean hasId) {
        int needed = timeField(span) | (residual != 0 ? RESIDUAL : 0) | (nanos != 0 ? NANOS : 0) | (hasId ? ID : 0);
        return (needed & ~fields) == 0 ? this : ALL[fields | needed];
    }

    EventShape fitting(long span, EventShape other) {
        return ALL[fields | other.fields | timeField(span)];
    }

    private static int timeField(long span) {
        if (span >>> Character.SIZE == 0) {
            return span == 0 ? 0 : TIME_16;
        }
        return span >>> Integer.SIZE == 0 ? TIME_32 : TIME_64;
    }

    boolean keepsOrder() {
        return has(ARRIVAL);
    }

    private boolean has(int field) {
        return (fields & field) != 0;
    }

    /** Fills a blank record. The flag of an id goes last, so that after a failure the record can be written again. */
    void write(byte[] records, int index, int residual, long millis, int nanos, boolean hasId, long idHash) {
        int at = index * recordBytes;
        switch (fields & TIME_64) {
            case TIME_16 -> CHARS.set(records, at, (char) millis);
            case TIME_32 -> INTS.set(records, at, (int) millis);
            case TIME_64 -> LONGS.set(records, at, millis);
            default -> {}
        }
        if (has(RESIDUAL)) {
            CHARS.set(records, at + residualAt, (char) residual);
        }
        if (has(NANOS)) {
            INTS.set(records, at + nanosAt, nanos);
        }
        if (hasId) {
            LONGS.set(records, at + idAt + 1, idHash);
            records[at + idAt] = 1;
        }
    }

    void read(byte[] records, int index, double value, long earliest, EventVisitor visitor) {
        int at = index * recordBytes;
        boolean hasId = has(ID) && records[at + idAt] != 0;
        visitor.visit(
                value,
                has(RESIDUAL) ? (short) (char) CHARS.get(records, at + residualAt) : 0,
                millis(records, index, earliest),
                has(NANOS) ? (int) INTS.get(records, at + nanosAt) : 0,
                hasId,
                hasId ? (long) LONGS.get(records, at + idAt + 1) : 0);
    }

    long millis(byte[] records, int index, long earliest) {
        int at = index * recordBytes;
        return switch (fields & TIME_64) {
            case TIME_16 -> earliest + (((char) CHARS.get(records, at) - earliest) & 0xFFFFL);
            case TIME_32 -> earliest + (((int) INTS.get(records, at) - earliest) & 0xFFFF_FFFFL);
            case TIME_64 -> (long) LONGS.get(records, at);
            default -> earliest;
        };
    }

    /** The event's place in its block's order of arrival. Only for shapes that keep order. */
    int arrival(byte[] records, int index) {
        return (char) CHARS.get(records, index * recordBytes + arrivalAt);
    }

    void setArrival(byte[] records, int index, int arrival) {
        if (keepsOrder()) {
            CHARS.set(records, index * recordBytes + arrivalAt, (char) arrival);
        }
    }

    /** Copies one record. A loop, since a record is too short for {@code System.arraycopy} to pay. */
    void copy(byte[] from, int fromIndex, byte[] to, int toIndex) {
        for (int i = 0; i < recordBytes; i++) {
            to[toIndex * recordBytes + i] = from[fromIndex * recordBytes + i];
        }
    }
}
