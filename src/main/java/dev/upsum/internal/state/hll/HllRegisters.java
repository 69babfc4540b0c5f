package dev.upsum.internal.state.hll;

import java.util.Arrays;
import net.agkn.hll.util.BitVector;
import net.agkn.hll.util.HLLUtil;

/**
 * HyperLogLog registers. While few are filled, a state is a bare {@code int[]}: their number, then their entries in
 * ascending order, then spare room. After that it is java-hll's packed vector. An entry is {@code index << regwidth |
 * value}, as in the storage format, but which form is in memory has no bearing on which is stored.
 */
final class HllRegisters {
    /** Up to here, moving part of a list for each hash is cheaper than sorting the hashes first. */
    private static final int FEW_HASHES = 16;

    private final int log2m;
    private final int regwidth;
    private final int count;
    private final int maxValue;
    private final int listLimit;
    private final long vectorBytes;

    HllRegisters(int log2m, int regwidth) {
        this.log2m = log2m;
        this.regwidth = regwidth;
        count = 1 << log2m;
        maxValue = (1 << regwidth) - 1;
        // The vector is faster, so it takes over as soon as it costs no more than 16 bytes an id.
        listLimit = count * regwidth / (16 * Byte.SIZE);
        vectorBytes = 56 + 8L * ((count * regwidth + Long.SIZE - 1) / Long.SIZE);
    }

    Object empty() {
        return new int[4];
    }

    /** The registers of some {@link ExplicitHashes}. */
    Object of(long[] hashes) {
        return addAll(ExplicitHashes.size(hashes) > listLimit ? new BitVector(regwidth, count) : empty(), hashes);
    }

    Object add(Object state, long hash) {
        return raise(state, indexOf(hash), valueOf(hash));
    }

    /** Whether {@link #add} would return this very state. */
    boolean takesInPlace(Object state, long hash) {
        if (!(state instanceof int[] list)) {
            return true;
        }
        int index = indexOf(hash);
        return (list[0] < listLimit && list[0] + 1 < list.length)
                || valueOf(hash) == 0
                || holds(list, place(list, list[0], index), index);
    }

    /** Adds {@link ExplicitHashes}. */
    Object addAll(Object into, long[] hashes) {
        int size = ExplicitHashes.size(hashes);
        if (size > FEW_HASHES && into instanceof int[] list) {
            return mergeLists(list, listOf(hashes));
        }
        Object state = into;
        for (int i = 1; i <= size; i++) {
            state = add(state, hashes[i]);
        }
        return state;
    }

    /** The list may be longer than a state's. */
    private int[] listOf(long[] hashes) {
        int[] list = new int[ExplicitHashes.size(hashes) + 1];
        for (int i = 1; i < list.length; i++) {
            list[i] = indexOf(hashes[i]) << regwidth | valueOf(hashes[i]);
        }
        Arrays.sort(list, 1, list.length);
        for (int i = 1; i < list.length; i++) {
            boolean highest = i + 1 == list.length || list[i + 1] >>> regwidth != list[i] >>> regwidth;
            if (highest && (list[i] & maxValue) != 0) {
                list[++list[0]] = list[i];
            }
        }
        return list;
    }

    int indexOf(long hash) {
        return (int) hash & (count - 1);
    }

    private int valueOf(long hash) {
        long rest = hash >>> log2m;
        return rest == 0 ? 0 : Math.min(maxValue, Long.numberOfTrailingZeros(rest) + 1);
    }

    /** Makes a register at least {@code value}, and returns the state to keep. */
    Object raise(Object state, int index, int value) {
        if (state instanceof BitVector vector) {
            // Reading first leaves the cache line clean, and once the set is large hardly any id raises a register.
            if (vector.getRegister(index) < value) {
                vector.setRegister(index, value);
            }
            return vector;
        }
        return value == 0 ? state : raiseInList((int[]) state, index, value);
    }

    private Object raiseInList(int[] list, int index, int value) {
        int size = list[0];
        int entry = index << regwidth | value;
        int at = place(list, size, index);
        if (holds(list, at, index)) {
            list[at] = Math.max(list[at], entry);
            return list;
        }
        if (size >= listLimit) {
            return raise(raiseAll(new BitVector(regwidth, count), list), index, value);
        }
        int[] target = withRoom(list, 1);
        System.arraycopy(list, at, target, at + 1, size + 1 - at);
        target[at] = entry;
        target[0] = size + 1;
        return target;
    }

    /** Where a register's entry is, or would go, among the first {@code size}. */
    private int place(int[] list, int size, int index) {
        // No entry has the value 0, so this search always misses, just before the register's place.
        return -1 - Arrays.binarySearch(list, 1, size + 1, index << regwidth);
    }

    private boolean holds(int[] list, int at, int index) {
        return at <= list[0] && list[at] >>> regwidth == index;
    }

    private int[] withRoom(int[] list, int more) {
        int size = list[0];
        return size + more < list.length
                ? list
                : Arrays.copyOf(list, 1 + Math.min(listLimit, size + Math.max(more, 4 + size / 2)));
    }

    private Object mergeLists(int[] list, int[] other) {
        int size = list[0];
        int missing = 0;
        for (int i = 1; i <= other[0]; i++) {
            int at = place(list, size, other[i] >>> regwidth);
            if (holds(list, at, other[i] >>> regwidth)) {
                list[at] = Math.max(list[at], other[i]);
            } else {
                missing++;
            }
        }
        if (size + missing > listLimit) {
            return raiseAll(raiseAll(new BitVector(regwidth, count), list), other);
        }
        int[] target = withRoom(list, missing);
        target[0] = size + missing;
        // From the top down, so that each entry moves once.
        for (int i = other[0], unmoved = size; missing > 0; i--) {
            int index = other[i] >>> regwidth;
            int at = place(target, unmoved, index);
            if (at > unmoved || target[at] >>> regwidth != index) {
                System.arraycopy(target, at, target, at + missing, unmoved + 1 - at);
                target[at + --missing] = other[i];
                unmoved = at - 1;
            }
        }
        return target;
    }

    private Object raiseAll(Object into, int[] list) {
        Object state = into;
        for (int i = 1; i <= list[0]; i++) {
            state = raise(state, list[i] >>> regwidth, list[i] & maxValue);
        }
        return state;
    }

    Object copy(Object state) {
        return state instanceof int[] list ? Arrays.copyOf(list, list[0] + 1) : ((BitVector) state).clone();
    }

    Object merge(Object into, Object from) {
        if (from instanceof int[] list) {
            return into instanceof int[] own ? mergeLists(own, list) : raiseAll(into, list);
        }
        if (into instanceof int[] list) {
            return raiseAll(copy(from), list);
        }
        BitVector source = (BitVector) from;
        for (int index = 0; index < count; index++) {
            raise(into, index, (int) source.getRegister(index));
        }
        return into;
    }

    /** The entries of the registers that are not zero, ascending. */
    int[] entries(Object state) {
        if (state instanceof int[] list) {
            return Arrays.copyOfRange(list, 1, list[0] + 1);
        }
        BitVector vector = (BitVector) state;
        int[] entries = new int[count];
        int filled = 0;
        for (int index = 0; index < count; index++) {
            int value = (int) vector.getRegister(index);
            if (value != 0) {
                entries[filled++] = index << regwidth | value;
            }
        }
        return filled == count ? entries : Arrays.copyOf(entries, filled);
    }

    int filled(Object state) {
        return entries(state).length;
    }

    /** How many registers have each value. */
    int[] histogram(Object state) {
        int[] entries = entries(state);
        int[] histogram = new int[maxValue + 1];
        histogram[0] = count - entries.length;
        for (int entry : entries) {
            histogram[entry & maxValue]++;
        }
        return histogram;
    }

    /** NaN if the registers are saturated. */
    double estimate(Object state) {
        int[] entries = entries(state);
        int zeros = count - entries.length;
        double sum = zeros;
        for (int entry : entries) {
            sum += 1.0 / (1L << (entry & maxValue));
        }
        double raw = HLLUtil.alphaMSquared(count) / sum;
        if (zeros > 0 && raw < HLLUtil.smallEstimatorCutoff(count)) {
            return HLLUtil.smallEstimator(count, zeros);
        }
        return raw <= HLLUtil.largeEstimatorCutoff(log2m, regwidth)
                ? raw
                : HLLUtil.largeEstimator(log2m, regwidth, raw);
    }

    long heapBytes(Object state) {
        return state instanceof int[] list ? 16 + 4L * list.length : vectorBytes;
    }
}
