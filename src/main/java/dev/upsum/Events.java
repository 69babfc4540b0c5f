package dev.upsum;

import dev.upsum.internal.state.EventAdd;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.state.hll.HllKind;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/** Checks the parts of an event against an aggregator's settings, and turns them into an update. Thread-safe. */
final class Events {
    private final Distinct.@Nullable Source ids;
    private final boolean skipsNonFinite;
    private final EventAdd withId;
    private final EventAdd withoutId;

    Events(Statistics statistics, Options options) {
        InstantSource clock = options.buckets() == null ? options.clock() : null;
        this.ids = statistics.distinct == null ? null : statistics.distinct.source;
        this.skipsNonFinite = options.skipsNonFinite();
        this.withId = new EventAdd(statistics.layout, true, clock);
        this.withoutId = new EventAdd(statistics.layout, false, clock);
    }

    /** False for a value that is to be skipped. */
    boolean accepts(double value) {
        if (Double.isFinite(value)) {
            return true;
        }
        if (skipsNonFinite) {
            return false;
        }
        throw new IllegalArgumentException("a value must be finite, but was " + value
                + "; to count and skip such values, build the aggregator with .skipNonFinite()");
    }

    long hashOf(long id) {
        if (ids == Distinct.Source.LONG_IDS) {
            return HllKind.hashLong(id);
        }
        if (ids != Distinct.Source.INT_IDS) {
            throw wrongId("the id " + id, "longIds");
        }
        if (id != (int) id) {
            throw new IllegalArgumentException("Distinct.intIds() takes ids from " + Integer.MIN_VALUE + " to "
                    + Integer.MAX_VALUE + ", but was given " + id + "; use Distinct.longIds()");
        }
        return HllKind.hashInt((int) id);
    }

    /** A null id has no hash, but is still a mistake where text ids are not counted. */
    long hashOf(@Nullable CharSequence id) {
        if (ids != Distinct.Source.TEXT_IDS) {
            throw wrongId("a text id", "textIds");
        }
        return id == null ? 0 : HllKind.hashText(id);
    }

    private IllegalStateException wrongId(String given, String factory) {
        return new IllegalStateException("this aggregator counts "
                + (ids == null ? "no distinct ids" : "Distinct." + ids.factory + "()") + ", but was given " + given
                + "; build it with .distinct(Distinct." + factory + "())");
    }

    EventAdd update(boolean hasId) {
        return hasId || ids == Distinct.Source.VALUES ? withId : withoutId;
    }

    /** The hash to count for an event: that of its value, if values are what is counted. */
    long countedHash(long idHash, long whole, double value) {
        if (ids != Distinct.Source.VALUES) {
            return idHash;
        }
        // Hashed twice, or a fraction would be counted as the long that has the same bits.
        return Values.isWhole(whole, value)
                ? HllKind.hashLong(whole)
                : HllKind.hashLong(HllKind.hashLong(Double.doubleToRawLongBits(value)));
    }
}
