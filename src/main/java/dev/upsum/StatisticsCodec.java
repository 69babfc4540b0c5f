package dev.upsum;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.bins.BinsKind;
import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.state.hll.IdKind;
import org.jspecify.annotations.Nullable;

/** The stored form of {@link Statistics}. */
final class StatisticsCodec {
    private static final int VARIANCE = 1;
    private static final int LAST = 2;
    private static final int DISTINCT = 4;
    private static final int SKETCH = 8;
    private static final int EXACT = 16;
    private static final IdKind[] SOURCES = IdKind.values();

    /** Lets summaries that are read one by one share their settings, which are far larger than most of them. */
    private static final @Nullable Known[] RECENT = new Known[13];

    // Every field is final, so a racing reader sees all of an entry or none.
    private record Known(Stored stored, Statistics statistics) {}

    private record StoredDistinct(int source, int log2m, int registerWidth, int threshold, boolean sparse) {
        Distinct build() {
            return new Distinct(SOURCES[source], new HllKind(log2m, registerWidth, threshold, sparse));
        }
    }

    private record Stored(int flags, @Nullable StoredDistinct distinct, double relativeError) {
        Statistics build() {
            return new Statistics(
                    (flags & VARIANCE) != 0,
                    (flags & LAST) != 0,
                    distinct == null ? null : distinct.build(),
                    (flags & SKETCH) != 0 ? new BinsKind(relativeError) : null,
                    (flags & EXACT) != 0);
        }
    }

    private StatisticsCodec() {}

    static void write(Statistics statistics, ByteOutput out) {
        Distinct distinct = statistics.distinct;
        BinsKind bins = statistics.bins();
        out.writeUnsigned((statistics.hasVariance() ? VARIANCE : 0)
                | (statistics.hasLast() ? LAST : 0)
                | (distinct != null ? DISTINCT : 0)
                | (bins != null ? SKETCH : 0)
                | (statistics.hasExactQuantiles() ? EXACT : 0));
        if (distinct != null) {
            out.writeUnsigned(sourceCode(distinct.source));
            out.writeUnsigned(distinct.log2m());
            out.writeUnsigned(distinct.registerWidth());
            out.writeUnsigned(distinct.explicitThreshold() + 1L);
            out.writeBoolean(distinct.sparse());
        }
        if (bins != null) {
            out.writeDouble(bins.relativeError());
        }
    }

    @SuppressWarnings("EnumOrdinal") // Fixtures hold the order.
    private static int sourceCode(IdKind source) {
        return source.ordinal();
    }

    static Statistics read(ByteInput in) {
        // Anything greater has an unknown flag, or both kinds of quantiles.
        int flags = in.readAtMost(VARIANCE | LAST | DISTINCT | EXACT, "the flags of the statistics");
        Stored stored = new Stored(
                flags, (flags & DISTINCT) != 0 ? readDistinct(in) : null, (flags & SKETCH) != 0 ? in.readDouble() : 0);
        int slot = Math.floorMod(stored.hashCode(), RECENT.length);
        Known known = RECENT[slot];
        if (known == null || !known.stored.equals(stored)) {
            try {
                known = new Known(stored, stored.build());
            } catch (IllegalArgumentException e) {
                throw ByteInput.damaged(String.valueOf(e.getMessage()));
            }
            RECENT[slot] = known;
        }
        return known.statistics;
    }

    private static StoredDistinct readDistinct(ByteInput in) {
        return new StoredDistinct(
                in.readAtMost(SOURCES.length - 1, "the kind of id"),
                in.readAtMost(Integer.MAX_VALUE, "log2m"),
                in.readAtMost(Integer.MAX_VALUE, "the register width"),
                in.readAtMost(Integer.MAX_VALUE, "the explicit threshold") - 1,
                in.readBoolean());
    }
}
