package dev.upsum;

import static dev.upsum.internal.parts.Splitter.present;

import dev.upsum.internal.parts.PartMerger;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.parts.Splitter;
import dev.upsum.internal.parts.StateBytes;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.state.Sums;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The parts of a summary. With exact quantiles, all but its count, sum and extremes are one state. Immutable. */
final class SummarySplitter implements Splitter {
    private static final int BASIC_PARTS = 4;

    private final Statistics statistics;
    private final @Nullable StateBytes whole;
    private final boolean hasVariance;
    private final boolean hasLast;
    private final boolean hasBins;

    SummarySplitter(Statistics statistics) {
        Layout layout = statistics.layout;
        this.statistics = statistics;
        this.whole = statistics.hasExactQuantiles()
                ? new StateBytes(
                        statistics.toString(),
                        layout,
                        (row, out) -> RowCodec.write(layout, row, out),
                        in -> RowCodec.read(layout, in))
                : null;
        this.hasVariance = statistics.hasVariance();
        this.hasLast = statistics.hasLast();
        this.hasBins = statistics.bins() != null;
    }

    @Override
    public List<PartSpec> parts() {
        String kind = statistics.toString();
        List<PartSpec> parts = new ArrayList<>(List.of(
                PartSpec.plain(kind, "count", ResultPart.Type.COUNT),
                PartSpec.plain(kind, "sum", ResultPart.Type.SUM),
                PartSpec.plain(kind, "min", ResultPart.Type.MIN_DOUBLE),
                PartSpec.plain(kind, "max", ResultPart.Type.MAX_DOUBLE)));
        if (whole != null) {
            parts.add(whole.part("state"));
            return parts;
        }
        if (hasVariance) {
            parts.add(PartSpec.plain(kind, "sum_squares", ResultPart.Type.SUM));
        }
        if (hasLast) {
            parts.add(PartSpec.plain(kind, "last", ResultPart.Type.LATEST));
        }
        if (statistics.distinct != null) {
            parts.add(new PartSpec(null, kind, "hll", ResultPart.Type.HLL, statistics.distinct.hll));
        }
        if (hasBins) {
            parts.add(new PartSpec(null, kind, "bins", ResultPart.Type.BINS, statistics.bins()));
        }
        return parts;
    }

    @Override
    public void split(Row state, @Nullable Object[] values, int from) {
        Summary summary = new Summary(statistics, state);
        Object sum = Header.form(state.words[0]) == Sums.LONG
                ? (Object) state.words[Layout.SUM]
                : SummaryParts.exactSum(summary);
        int at = from;
        values[at++] = summary.count();
        values[at++] = sum;
        values[at++] = summary.min();
        values[at++] = summary.max();
        if (whole != null) {
            values[at] = whole.toBytes(state);
            return;
        }
        if (hasVariance) {
            double deviations = SummaryParts.squaredDeviations(summary);
            values[at++] = Double.isInfinite(deviations)
                    ? (Object) deviations
                    : new BigDecimal(deviations).add(squaresOfMean(PartMerger.decimalOf(sum), summary.count()));
        }
        if (hasLast) {
            values[at++] = Map.entry(summary.lastTime(), summary.lastValue());
        }
        if (statistics.distinct != null) {
            values[at++] = summary.hllBytes();
        }
        if (hasBins) {
            LongStream.Builder bins = LongStream.builder();
            SummaryParts.forEachBin(summary, (bin, events) -> bins.add(bin).add(events));
            values[at] = bins.build().toArray();
        }
    }

    /**
     * The sum of squares is the squared deviations plus this. In floats, taking it away again would cancel every digit
     * that matters; here it is exact when all values are equal, and otherwise has 60 digits to spare.
     */
    private static BigDecimal squaresOfMean(BigDecimal sum, long count) {
        BigDecimal digits = sum.stripTrailingZeros();
        return digits.multiply(digits).divide(BigDecimal.valueOf(count), new MathContext(2 * digits.precision() + 60));
    }

    @Override
    public Row join(@Nullable Object[] values, int from) {
        int at = from + BASIC_PARTS;
        if (whole != null) {
            return whole.fromBytes((byte[]) present(values[at], "state"));
        }
        long count = Splitter.countOf(values[from]);
        BigDecimal sum = PartMerger.decimalOf(present(values[from + 1], "sum"));
        double min = (Double) present(values[from + 2], "min");
        double max = (Double) present(values[from + 3], "max");
        SummaryParts parts = SummaryParts.of(statistics, count, sum, min, max);
        if (hasVariance) {
            Object squares = present(values[at++], "sum_squares");
            parts.setSquaredDeviations(
                    squares instanceof Double infinite
                            ? infinite
                            : Math.max(
                                    0,
                                    PartMerger.decimalOf(squares)
                                            .subtract(squaresOfMean(sum, count))
                                            .doubleValue()));
        }
        if (hasLast) {
            Object last = present(values[at++], "last value");
            parts.setLast(PartMerger.numberOf(last), PartMerger.timeOf(last));
        }
        if (statistics.distinct != null && values[at++] instanceof byte[] hll) {
            parts.addHll(hll);
        }
        if (hasBins) {
            long[] bins = (long[]) present(values[at], "bins");
            for (int i = 0; i < bins.length; i += 2) {
                parts.addBin(Math.toIntExact(bins[i]), bins[i + 1]);
            }
        }
        return parts.toSummary().state();
    }
}
