package dev.upsum.internal.state.exact;

/** Of the keys that are in no sorted block, all those within some bounds: an unordered slice of an array. Immutable. */
final class LooseKeys {
    private final long[] keys;
    private final int from;
    private final int to;
    private final int below;

    /** {@code below} is the number of loose keys that are less than all of the slice. */
    LooseKeys(long[] keys, int from, int to, int below) {
        this.keys = keys;
        this.from = from;
        this.to = to;
        this.below = below;
    }

    long[] keys() {
        return keys;
    }

    int from() {
        return from;
    }

    int to() {
        return to;
    }

    int count() {
        return to - from;
    }

    int below() {
        return below;
    }

    /** How many loose keys, in the slice or before it, are less than this one. */
    int countBelow(long key) {
        int count = below;
        for (int i = from; i < to; i++) {
            count += SortKeys.oneIfLess(keys[i], key);
        }
        return count;
    }

    /** Those in {@code [low, high)}. */
    LooseKeys within(long low, long high) {
        int belowLow = countBelow(low);
        int count = countBelow(high) - belowLow;
        if (count == count()) {
            return this;
        }
        long[] kept = new long[count];
        for (int i = from, filled = 0; filled < count; i++) {
            kept[filled] = keys[i];
            filled += SortKeys.oneIfLess(keys[i], high) - SortKeys.oneIfLess(keys[i], low);
        }
        return new LooseKeys(kept, 0, count, belowLow);
    }
}
