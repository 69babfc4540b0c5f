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
    private final int log2m;
    private final int regwidth;
    private final int count;
    private final int maxValue;
    private final int listLimit;

    HllRegisters(int log2m, int regwidth) {
        this.log2m = log2m;
        this.regwidth = regwidth;
        count = 1 << log2m;
        maxValue = (1 << regwidth) - 1;
        // The vector is faster, so it takes over as soon as it costs no more than 16 bytes an id.
        listLimit = count * regwidth / (16 * Byte.SIZE);
    }

    Object empty() {
        return new int[4];
    }

    Object add(Object state, long hash) {
        long rest = hash >>> log2m;
        int value = rest == 0 ? 0 : Math.min(maxValue, Long.numberOfTrailingZeros(rest) + 1);
        return raise(state, (int) hash & (count - 1), value);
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
        // No entry has the value 0, so this search always misses, just before the register's place.
        int at = -1 - Arrays.binarySearch(list, 1, size + 1, index << regwidth);
        if (at <= size && list[at] >>> regwidth == index) {
            list[at] = Math.max(list[at], entry);
            return list;
        }
        if (size >= listLimit) {
            return raise(raiseAll(new BitVector(regwidth, count), list), index, value);
        }
        int[] target =
                size + 1 < list.length ? list : Arrays.copyOf(list, 1 + Math.min(listLimit, size + 4 + size / 2));
        System.arraycopy(list, at, target, at + 1, size + 1 - at);
        target[at] = entry;
        target[0] = size + 1;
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
            return raiseAll(into, list);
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
        return state instanceof int[] list ? 16 + 4L * list.length : 56 + 8L * ((BitVector) state).wordCount();
    }
}
