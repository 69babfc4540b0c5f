package dev.upsum.internal.aggregates;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Headroom;
import java.util.Arrays;
import java.util.function.Function;
import java.util.function.IntPredicate;

/**
 * The Misra-Gries summary, with weights. Each item has a counter. When there are too many, one amount is <i>cut</i> from them all, and
 * those that reach zero go. An item's true weight is at most its counter plus all the cuts.
 *
 * <p>At least half the capacity pays each cut in full, so {@code cuts × capacity / 2 ≤ total − counters}. That also holds for the sum
 * of two summaries, so the bound survives any merges. An add that throws has counted nothing. For one thread at a time.
 */
public final class HeavyItems {
    /** A total that no long holds. */
    private static final long OVERFLOWED = -1;

    private final int capacity;
    private ItemIndex index = new ItemIndex();

    /** For each item its counter, and then what it has had since it last came in. */
    private long[] weights = {};

    private long cuts;
    private long total;

    private final Survivors survivors = new Survivors();

    /** Not a lambda, so that a cut allocates nothing. */
    private final class Survivors implements IntPredicate {
        long cut;

        @Override
        public boolean test(int number) {
            return weights[2 * number] > cut;
        }
    }

    HeavyItems(int capacity) {
        this.capacity = capacity;
    }

    boolean hasOverflowed() {
        return total == OVERFLOWED;
    }

    int size() {
        return index.size();
    }

    Object item(int number) {
        return index.item(number);
    }

    long atLeast(int number) {
        return weights[2 * number + 1];
    }

    long atMost(int number) {
        return weights[2 * number] + cuts;
    }

    /** The weight is positive. */
    void add(Object item, long weight) {
        if (total == OVERFLOWED || total + weight < 0) {
            total = OVERFLOWED;
            return;
        }
        count(item, item.hashCode(), weight, weight);
        total += weight;
    }

    void addAll(HeavyItems other) {
        if (total == OVERFLOWED || other.total == OVERFLOWED || total + other.total < 0) {
            total = OVERFLOWED;
            return;
        }
        if (total == 0) {
            index = other.index.copy();
            weights = other.weights.clone();
        } else {
            for (int i = 0; i < other.size(); i++) {
                count(other.item(i), other.index.hash(i), other.weights[2 * i], other.atLeast(i));
            }
        }
        cuts += other.cuts;
        total += other.total;
    }

    private void count(Object item, int hash, long counter, long had) {
        int number = index.find(item, hash);
        if (number == ItemIndex.ABSENT) {
            if (2 * size() == weights.length) {
                makeRoom();
            }
            number = index.add(item, hash);
        }
        weights[2 * number] += counter;
        weights[2 * number + 1] += had;
    }

    /** The bounds hold after this, whether or not the new item follows. */
    private void makeRoom() {
        Headroom.forEvent();
        if (size() < capacity) {
            int room = (int) Math.min(capacity, Math.max(2, 2L * size()));
            long[] more = Arrays.copyOf(weights, Math.multiplyExact(2, room));
            index.grow(room);
            weights = more;
            return;
        }
        long cut = chooseCut();
        survivors.cut = cut;
        index.retain(survivors);
        int kept = 0;
        for (int at = 0; at < weights.length; at += 2) {
            if (weights[at] > cut) {
                weights[kept] = weights[at] - cut;
                weights[kept + 1] = weights[at + 1];
                kept += 2;
            }
        }
        Arrays.fill(weights, kept, weights.length, 0);
        cuts += cut;
    }

    /** An amount that half the counters reach, and that leaves a quarter of the room or more. It bisects by ratio, from 1. */
    private long chooseCut() {
        long least = 1;
        long most = Long.MAX_VALUE;
        for (long cut = 1; ; ) {
            long reaching = 0;
            long left = 0;
            for (int at = 0; at < weights.length; at += 2) {
                reaching += (cut - 1 - weights[at]) >>> 63;
                left += (cut - weights[at]) >>> 63;
            }
            if (2 * reaching < capacity) {
                most = cut - 1;
            } else if (4 * left > 3L * capacity) {
                least = cut + 1;
            } else {
                return cut;
            }
            cut = most / 4 > least ? (long) Math.sqrt((double) least * (double) most) : least + (most - least) / 2;
        }
    }

    void write(ByteOutput out, Function<Object, byte[]> itemBytes) {
        out.writeSigned(total);
        if (!hasOverflowed()) {
            out.writeUnsigned(cuts);
            out.writeUnsigned(size());
            for (int i = 0; i < size(); i++) {
                out.writeBytes(itemBytes.apply(item(i)));
                out.writeUnsigned(weights[2 * i]);
                out.writeUnsigned(atLeast(i) - weights[2 * i]);
            }
        }
    }

    /** It refuses bytes for which the bounds would not hold. */
    static HeavyItems read(int capacity, ByteInput in, Function<byte[], ?> itemOf) {
        HeavyItems read = new HeavyItems(capacity);
        read.total = in.readSigned();
        if (read.hasOverflowed()) {
            return read;
        }
        read.cuts = in.readUnsigned();
        int size = in.readCount(3);
        require(read.total >= 0 && read.cuts >= 0 && size <= capacity);
        long unpaid = read.total;
        long unseen = read.total;
        for (int i = 0; i < size; i++) {
            Object item = itemOf.apply(in.readBytes());
            long counter = in.readUnsigned();
            long paid = in.readUnsigned();
            require(counter > 0 && paid >= 0 && paid <= read.cuts && counter <= unseen - paid);
            unpaid -= counter;
            unseen -= counter + paid;
            read.count(item, item.hashCode(), counter, counter + paid);
        }
        for (int i = 0; i < read.size(); i++) {
            // A codec that loses detail can make two items one, which has then paid a cut twice.
            read.weights[2 * i + 1] = Math.min(read.atLeast(i), read.atMost(i));
        }
        require(read.cuts <= unpaid / ((capacity + 1L) / 2));
        return read;
    }

    private static void require(boolean holds) {
        if (!holds) {
            throw ByteInput.damaged("its frequent items do not agree with their total and capacity");
        }
    }
}
