package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.Latest;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.state.hll.IdKind;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Checks the parts of an event against a summary's settings, and spells it out. Thread-safe. */
public final class EventRules implements EventWriter {
    private final int words;
    private final @Nullable IdKind ids;
    private final boolean skipsNonFinite;

    /** Null in a time series, whose events bring their times. */
    private final @Nullable InstantSource clock;

    /** A time that the clock has shown, and about the latest. */
    private volatile long latestMillis = Long.MIN_VALUE;

    public EventRules(Layout layout, @Nullable IdKind ids, Options options) {
        this.words = layout.eventWords;
        this.ids = ids;
        this.skipsNonFinite = options.skipsNonFinite();
        this.clock = options.buckets() == null ? options.clock() : null;
    }

    /** False for a value that is to be skipped. */
    public boolean accepts(double value) {
        if (Double.isFinite(value)) {
            return true;
        }
        if (skipsNonFinite) {
            return false;
        }
        throw new IllegalArgumentException("a value must be finite, but was " + value
                + "; to count and skip such values, build the aggregator with .skipNonFinite()");
    }

    public long hashOf(long id) {
        if (ids == IdKind.LONG_IDS) {
            return HllKind.hashLong(id);
        }
        if (ids != IdKind.INT_IDS) {
            throw wrongId("the id " + id, "longIds");
        }
        if (id != (int) id) {
            throw new IllegalArgumentException("Distinct.intIds() takes ids from " + Integer.MIN_VALUE + " to "
                    + Integer.MAX_VALUE + ", but was given " + id + "; use Distinct.longIds()");
        }
        return HllKind.hashInt((int) id);
    }

    /** A null id has no hash, but is still a mistake where text ids are not counted. */
    public long hashOf(@Nullable CharSequence id) {
        if (ids != IdKind.TEXT_IDS) {
            throw wrongId("a text id", "textIds");
        }
        return id == null ? 0 : HllKind.hashText(id);
    }

    private IllegalStateException wrongId(String given, String factory) {
        return new IllegalStateException("this aggregator counts "
                + (ids == null ? "no distinct ids" : "Distinct." + ids.factory + "()") + ", but was given " + given
                + "; build it with .distinct(Distinct." + factory + "())");
    }

    @Override
    public int words() {
        return words;
    }

    @Override
    public void write(long[] to, int at, long whole, double value, long id, long millis, int detail) {
        Event.setValue(to, at, whole, value);
        if (words > Event.DETAIL) {
            boolean countsValues = ids == IdKind.VALUES;
            to[at + Event.ID] = countsValues ? hashOfValue(whole, value) : id;
            to[at + Event.DETAIL] = detail | (countsValues ? Event.HAS_ID : 0) | (clock != null ? Event.UNTIMED : 0);
        }
        if (words > Event.MILLIS) {
            to[at + Event.MILLIS] = millis;
        }
        if (words > Event.STAMP) {
            if (clock != null) {
                readClock(clock, to, at);
            }
            to[at + Event.STAMP] = Latest.stampNow();
        }
    }

    /** Read only now, under a lock or in the thread's own lane, the clock keeps the order of the calls. */
    private void readClock(InstantSource source, long[] to, int at) {
        long shown = latestMillis;
        long now = source.millis();
        to[at + Event.MILLIS] = now;
        if (now > shown) {
            latestMillis = now;
        } else if (now < shown) {
            // It has stepped back, so times no longer tell which of two threads called later.
            to[at + Event.DETAIL] &= ~Event.STRIPED;
        }
    }

    private static long hashOfValue(long whole, double value) {
        // Hashed twice, or a fraction would be counted as the long that has the same bits.
        return Values.isWhole(whole, value)
                ? HllKind.hashLong(whole)
                : HllKind.hashLong(HllKind.hashLong(Double.doubleToRawLongBits(value)));
    }
}
