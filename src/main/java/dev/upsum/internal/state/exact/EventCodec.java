package dev.upsum.internal.state.exact;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.exact.ExactKind.EventVisitor;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.util.Arrays;

/**
 * The events of a log in one fixed order, whatever order they came in: its stored form, and the test of equality.
 *
 * <pre>
 * unsigned  number of events
 * byte      fields: 1 times, 2 residuals, 4 nanoseconds, 8 ids
 * then each event, by time, value, residual and id:
 *   double    value
 *   signed    milliseconds since the event before, or since the epoch   (times)
 *   signed    residual                                                  (residuals)
 *   unsigned  nanoseconds of the millisecond                            (nanoseconds)
 *   byte      1 and a long, the id's hash; or 0                         (ids)
 * </pre>
 *
 * Where a last value is kept, the events of one instant stay in their order of arrival instead.
 */
final class EventCodec implements EventVisitor {
    private static final int TIMES = 1;
    private static final int RESIDUALS = 2;
    private static final int NANOS = 4;
    private static final int IDS = 8;
    private static final int NANOS_PER_MILLI = 1_000_000;

    // An event is a row of longs, in the order in which they sort. Columns that no event needs are not allocated.
    private static final int MILLIS_COLUMN = 0;
    private static final int NANOS_COLUMN = 1;
    private static final int KEY_COLUMN = 2;
    private static final int RESIDUAL_COLUMN = 3;
    private static final int HAS_ID_COLUMN = 4;
    private static final int ID_COLUMN = 5;
    private static final long[] DEFAULTS = {ExactKind.UNTIMED, 0, 0, 0, 0, 0};
    private static final long[] UNUSED = {};

    private final long[][] columns = new long[DEFAULTS.length][];
    private final int count;
    private int filled;

    private EventCodec(EventLog log, boolean keepsOrder) {
        count = Math.toIntExact(log.count());
        Arrays.fill(columns, UNUSED);
        log.replay(this);
        sort(keepsOrder);
    }

    @Override
    public void visit(double value, int residual, long millis, int nanosOfMilli, boolean hasId, long idHash) {
        set(MILLIS_COLUMN, millis);
        set(NANOS_COLUMN, nanosOfMilli);
        set(KEY_COLUMN, SortKeys.of(value));
        set(RESIDUAL_COLUMN, residual);
        set(HAS_ID_COLUMN, hasId ? 1 : 0);
        set(ID_COLUMN, idHash);
        filled++;
    }

    private void set(int column, long cell) {
        if (cell != DEFAULTS[column]) {
            if (!uses(column)) {
                columns[column] = new long[count];
                Arrays.fill(columns[column], DEFAULTS[column]);
            }
            columns[column][filled] = cell;
        }
    }

    private long get(int column, int event) {
        return uses(column) ? columns[column][event] : DEFAULTS[column];
    }

    private boolean uses(int column) {
        return columns[column].length > 0;
    }

    private int fields() {
        return (uses(MILLIS_COLUMN) ? TIMES : 0)
                | (uses(RESIDUAL_COLUMN) ? RESIDUALS : 0)
                | (uses(NANOS_COLUMN) ? NANOS : 0)
                | (uses(HAS_ID_COLUMN) ? IDS : 0);
    }

    private void sort(boolean keepsOrder) {
        if (fields() == 0) {
            Arrays.sort(columns[KEY_COLUMN]);
            return;
        }
        int sortedColumns = keepsOrder && uses(MILLIS_COLUMN) ? KEY_COLUMN : columns.length;
        int[] order = new int[count];
        Arrays.setAll(order, event -> event);
        IntArrays.stableSort(order, (left, right) -> {
            for (int column = 0; column < sortedColumns; column++) {
                int comparison = Long.compare(get(column, left), get(column, right));
                if (comparison != 0) {
                    return comparison;
                }
            }
            return 0;
        });
        for (int column = 0; column < columns.length; column++) {
            long[] cells = columns[column];
            columns[column] = new long[cells.length];
            Arrays.setAll(columns[column], event -> cells[order[event]]);
        }
    }

    static boolean same(EventLog left, EventLog right) {
        return left.count() == right.count()
                && Arrays.deepEquals(new EventCodec(left, false).columns, new EventCodec(right, false).columns);
    }

    static void write(EventLog log, boolean keepsOrder, ByteOutput out) {
        new EventCodec(log, keepsOrder).writeTo(out);
    }

    private void writeTo(ByteOutput out) {
        out.writeUnsigned(count);
        out.writeByte(fields());
        for (int event = 0; event < count; event++) {
            out.writeDouble(SortKeys.valueOf(get(KEY_COLUMN, event)));
            if (uses(MILLIS_COLUMN)) {
                out.writeSigned(get(MILLIS_COLUMN, event) - (event == 0 ? 0 : get(MILLIS_COLUMN, event - 1)));
            }
            if (uses(RESIDUAL_COLUMN)) {
                out.writeSigned(get(RESIDUAL_COLUMN, event));
            }
            if (uses(NANOS_COLUMN)) {
                out.writeUnsigned(get(NANOS_COLUMN, event));
            }
            if (uses(HAS_ID_COLUMN)) {
                out.writeByte((int) get(HAS_ID_COLUMN, event));
            }
            if (get(HAS_ID_COLUMN, event) != 0) {
                out.writeLong(get(ID_COLUMN, event));
            }
        }
    }

    static EventLog read(ByteInput in, long expectedCount, boolean keepsIds, boolean keepsOrder) {
        int count = in.readCount(Double.BYTES);
        if (count == 0 || count != expectedCount) {
            throw ByteInput.damaged(count + " exact values are stored for " + expectedCount + " events");
        }
        int fields = in.readByte();
        if ((fields & ~(TIMES | RESIDUALS | (keepsOrder ? NANOS : 0) | (keepsIds ? IDS : 0))) != 0) {
            throw ByteInput.damaged("exact values have fields " + fields + ", which their settings do not allow");
        }
        EventLog log = new EventLog(keepsOrder);
        long millis = (fields & TIMES) != 0 ? 0 : ExactKind.UNTIMED;
        for (int event = 0; event < count; event++) {
            double value = in.readDouble();
            if (!Double.isFinite(value)) {
                throw ByteInput.damaged("an exact value is " + value);
            }
            millis += (fields & TIMES) != 0 ? in.readSigned() : 0;
            long residual = (fields & RESIDUALS) != 0 ? in.readSigned() : 0;
            if (residual != 0 && !roundsTo(value, residual)) {
                throw ByteInput.damaged("no long is " + residual + " away from its rounded value " + value);
            }
            long nanos = (fields & NANOS) != 0 ? in.readUnsigned() : 0;
            if (nanos < 0 || nanos >= NANOS_PER_MILLI) {
                throw ByteInput.damaged("an event is " + nanos + " nanoseconds into its millisecond");
            }
            int ids = (fields & IDS) != 0 ? in.readByte() : 0;
            if (ids > 1) {
                throw ByteInput.damaged("an event has " + ids + " ids");
            }
            log.add(value, (int) residual, millis, (int) nanos, ids == 1, ids == 1 ? in.readLong() : 0);
        }
        return log;
    }

    private static boolean roundsTo(double value, long residual) {
        return Math.abs(value) <= 0x1p63 && Math.abs((double) residual) <= Math.ulp(value) / 2;
    }
}
