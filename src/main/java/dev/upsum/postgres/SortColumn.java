package dev.upsum.postgres;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** One key column of many rows, held as numbers that order as its values do. No object is kept for a row. For one thread. */
abstract class SortColumn {
    private static final int DIGIT_BITS = 11;
    private static final int DIGITS = 1 << DIGIT_BITS;

    private final BitSet nulls = new BitSet();
    final long[] codes;

    private SortColumn(int rows) {
        this.codes = new long[rows];
    }

    static SortColumn of(Wire wire, int rows) {
        return switch (wire) {
            case LONG -> new Numbers(rows, code -> code);
            case INT -> new Numbers(rows, code -> (int) code);
            default -> new Ranks(rows);
        };
    }

    abstract long encode(Object value);

    abstract Object decode(long code);

    /** Once every row is set. */
    abstract void orderCodes();

    final void set(int row, @Nullable Object value) {
        if (value == null) {
            nulls.set(row);
        } else {
            codes[row] = encode(value);
        }
    }

    final @Nullable Object get(int row) {
        return nulls.get(row) ? null : decode(codes[row]);
    }

    /** The same rows by their values, with nulls last. Equal ones keep their order. */
    final int[] sort(int[] order) {
        orderCodes();
        int filled = order.length - nulls.cardinality();
        if (filled == 0) {
            return order;
        }
        int[] rows = new int[order.length];
        long[] own = new long[filled];
        int nextFilled = 0;
        int nextNull = filled;
        for (int row : order) {
            if (nulls.get(row)) {
                rows[nextNull++] = row;
            } else {
                own[nextFilled] = codes[row];
                rows[nextFilled++] = row;
            }
        }
        return radixSort(rows, own);
    }

    /** Sorts as many of the first rows as there are codes, which it overwrites. */
    private static int[] radixSort(int[] rows, long[] codes) {
        LongSummaryStatistics range = Arrays.stream(codes).summaryStatistics();
        long least = range.getMin();
        int bits = Long.SIZE - Long.numberOfLeadingZeros(range.getMax() - least);
        int[] nextRows = rows.clone();
        long[] nextCodes = new long[codes.length];
        for (int shift = 0; shift < bits; shift += DIGIT_BITS) {
            int[] places = new int[DIGITS + 1];
            for (long code : codes) {
                places[digit(code - least, shift) + 1]++;
            }
            for (int digit = 1; digit < DIGITS; digit++) {
                places[digit] += places[digit - 1];
            }
            for (int i = 0; i < codes.length; i++) {
                int place = places[digit(codes[i] - least, shift)]++;
                nextRows[place] = rows[i];
                nextCodes[place] = codes[i];
            }
            System.arraycopy(nextRows, 0, rows, 0, codes.length);
            System.arraycopy(nextCodes, 0, codes, 0, codes.length);
        }
        return rows;
    }

    private static int digit(long unsigned, int shift) {
        return (int) (unsigned >>> shift) & (DIGITS - 1);
    }

    /** Moves each row to its place in the order. */
    final void rearrange(int[] order) {
        long[] unsorted = codes.clone();
        BitSet unsortedNulls = (BitSet) nulls.clone();
        for (int place = 0; place < order.length; place++) {
            codes[place] = unsorted[order[place]];
            nulls.set(place, unsortedNulls.get(order[place]));
        }
    }

    /** Whole numbers are their own codes. */
    private static final class Numbers extends SortColumn {
        private final LongFunction<Object> box;

        Numbers(int rows, LongFunction<Object> box) {
            super(rows);
            this.box = box;
        }

        @Override
        long encode(Object value) {
            return ((Number) value).longValue();
        }

        @Override
        Object decode(long code) {
            return box.apply(code);
        }

        @Override
        void orderCodes() {}
    }

    /** Other columns mostly have few values beside the number of rows, so only the distinct ones are compared. */
    private static final class Ranks extends SortColumn {
        private final Map<Object, Integer> arrivals = new HashMap<>();
        private List<Map.Entry<Object, Integer>> sorted = List.of();

        Ranks(int rows) {
            super(rows);
        }

        @Override
        long encode(Object value) {
            return arrivals.computeIfAbsent(value, first -> arrivals.size());
        }

        @Override
        Object decode(long code) {
            return sorted.get((int) code).getKey();
        }

        @Override
        void orderCodes() {
            sorted = new ArrayList<>(arrivals.entrySet());
            sorted.sort(Map.Entry.comparingByKey(RowKey.BY_VALUE));
            int[] ranks = new int[Math.max(1, sorted.size())];
            for (int rank = 0; rank < sorted.size(); rank++) {
                ranks[sorted.get(rank).getValue()] = rank;
            }
            Arrays.setAll(codes, row -> ranks[(int) codes[row]]);
        }
    }
}
