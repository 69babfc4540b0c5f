package dev.upsum.internal.state.exact;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.QuantileSketch;
import dev.upsum.internal.table.RowFormat.Order;
import org.jspecify.annotations.Nullable;

/**
 * Keeps every event, for exact quantiles and for time ranges that cut through a bucket.
 *
 * <p>Writers do the sorting, a little at a time: an {@link EventLog} is a few sorted blocks and a short unsorted tail.
 * Copies and merges share those blocks, and a {@link RankIndex} finds a rank among them by reading a few values of
 * each.
 *
 * @param keepsIds whether events may carry an id
 * @param keepsOrder whether events carry nanoseconds, and equal instants keep their order of arrival
 */
public record ExactKind(boolean keepsIds, boolean keepsOrder) implements QuantileSketch {
    /** The time of an event outside a time series. */
    public static final long UNTIMED = Long.MIN_VALUE;

    static {
        // A class whose initializer runs out of memory is lost for good, so that must not be left to a real add.
        EventLog rehearsal = new EventLog(true);
        for (int i = 0; i <= EventLog.TINY; i++) {
            rehearsal.add(i, i, i, i, true, i);
        }
    }

    /** Receives events in the form that {@link #add} takes. */
    @FunctionalInterface
    public interface EventVisitor {
        void visit(double value, int residual, long millis, int nanosOfMilli, boolean hasId, long idHash);
    }

    /**
     * Returns the state to keep. If memory runs out, {@code sketch} holds what it held.
     *
     * @param residual a long value minus its rounded double
     */
    public Object add(
            @Nullable Object sketch,
            double value,
            int residual,
            long millis,
            int nanosOfMilli,
            boolean hasId,
            long idHash) {
        EventLog log = sketch == null ? new EventLog(keepsOrder) : (EventLog) sketch;
        log.add(value, residual, millis, keepsOrder ? nanosOfMilli : 0, keepsIds && hasId, idHash);
        return log;
    }

    /** The values at ranks counted from 1, of a state that no longer changes. Later calls reuse the first one's work. */
    @Override
    public double[] valuesAt(Object sketch, long[] ranks) {
        return ((EventLog) sketch).valuesAt(ranks);
    }

    @Override
    public long countAtMost(Object sketch, double bound) {
        EventLog log = (EventLog) sketch;
        if (Math.abs(bound) < 0x1p53) {
            return log.countAtMost(bound);
        }
        // A long that is above the bound may have been rounded to it.
        long[] count = {0};
        log.replay((value, residual, millis, nanos, hasId, id) ->
                count[0] += value < bound || (value == bound && residual <= 0) ? 1 : 0);
        return count[0];
    }

    @Override
    public boolean isExact() {
        return true;
    }

    /** Visits every event; with {@code keepsOrder}, those of one instant in their order of arrival. */
    public void replay(Object sketch, EventVisitor visitor) {
        ((EventLog) sketch).replay(visitor);
    }

    /** A new state of the events in {@code [fromMillis, toMillis)}, or null if there are none. */
    public @Nullable Object between(Object sketch, long fromMillis, long toMillis) {
        EventLog part = ((EventLog) sketch).between(fromMillis, toMillis);
        return part.count() == 0 ? null : part;
    }

    @Override
    public int eventWords() {
        return Event.MILLIS + 1;
    }

    @Override
    public Order
            order() { // Its values have no stamps: at a range's edge, their order alone decides which of two was last.
        return keepsOrder ? Order.STRICT : Order.ONE_STATE;
    }

    @Override
    public Object add(@Nullable Object sketch, long[] event, int from) {
        return add(
                sketch,
                Event.value(event, from),
                Event.residual(event, from),
                timeOf(event, from),
                Event.nanos(event, from),
                Event.has(event, from, Event.HAS_ID),
                event[from + Event.ID]);
    }

    @Override
    public boolean allocatesFor(@Nullable Object sketch, long[] event, int from) {
        return !(sketch instanceof EventLog log
                && log.hasRoomFor(
                        Event.residual(event, from),
                        timeOf(event, from),
                        keepsOrder ? Event.nanos(event, from) : 0,
                        keepsIds && Event.has(event, from, Event.HAS_ID)));
    }

    private static long timeOf(long[] event, int from) {
        return Event.has(event, from, Event.UNTIMED) ? UNTIMED : event[from + Event.MILLIS];
    }

    @Override
    public Object copy(Object sketch) {
        return ((EventLog) sketch).copy();
    }

    @Override
    public Object merge(Object into, Object from) {
        ((EventLog) into).addAll((EventLog) from);
        return into;
    }

    @Override
    public boolean same(Object left, Object right) {
        return EventCodec.same((EventLog) left, (EventLog) right);
    }

    @Override
    public long heapBytes(Object sketch) {
        return ((EventLog) sketch).heapBytes();
    }

    /** {@link EventCodec} describes the bytes. */
    @Override
    public void write(Object sketch, ByteOutput out) {
        EventCodec.write((EventLog) sketch, keepsOrder, out);
    }

    @Override
    public Object read(ByteInput in, long count) {
        return EventCodec.read(in, count, keepsIds, keepsOrder);
    }
}
