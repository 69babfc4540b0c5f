package dev.upsum.internal.aggregates;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Numbers distinct items densely, in order of arrival. A slot holds its item's hash code, so a lookup visits no other item. A change
 * that throws has changed nothing. For one thread at a time.
 */
final class ItemIndex {
    static final int ABSENT = -1;

    /** Random, so that nobody can choose items that pile up. */
    private static final long SCATTER = ThreadLocalRandom.current().nextLong() | 1;

    /** The hash code, above the item's number plus one. Each hash code is here at most once. */
    private long[] slots = new long[2];

    private @Nullable Object[] items = {};
    private int[] hashes = {};
    private int size;

    /** The items whose hash code an earlier one has. A {@code HashMap} stays quick even if they all share one. */
    private @Nullable Map<Object, Integer> twins;

    /** An index that shares nothing that changes with this one. */
    ItemIndex copy() {
        ItemIndex copy = new ItemIndex();
        copy.slots = slots.clone();
        copy.items = items.clone();
        copy.hashes = hashes.clone();
        copy.size = size;
        copy.twins = twins == null ? null : new HashMap<>(twins);
        return copy;
    }

    int size() {
        return size;
    }

    @SuppressWarnings("NullAway") // Those below the size are set.
    Object item(int number) {
        return items[number];
    }

    int hash(int number) {
        return hashes[number];
    }

    /** The slot that has a hash code, or else the free one that it would take. */
    private int slotOf(int hash) {
        long[] all = slots;
        long mixed = hash * SCATTER;
        for (int at = (int) (((mixed ^ mixed >>> 32) * 0x9E3779B97F4A7C15L) >>> 33); ; at++) {
            long slot = all[at & (all.length - 1)];
            if (slot == 0 || (int) (slot >>> 32) == hash) {
                return at & (all.length - 1);
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    int find(Object item, int hash) {
        int first = (int) slots[slotOf(hash)] - 1;
        if (first != ABSENT && (items[first] == item || item.equals(items[first]))) {
            return first;
        }
        return first == ABSENT || twins == null ? ABSENT : twins.getOrDefault(item, ABSENT);
    }

    /** Makes room for so many items. */
    void grow(int room) {
        long[] moreSlots = new long[Math.toIntExact(Long.highestOneBit(4L * room - 1))];
        @Nullable Object[] moreItems = Arrays.copyOf(items, room);
        hashes = Arrays.copyOf(hashes, room);
        items = moreItems;
        slots = moreSlots;
        linkAll();
    }

    /** Numbers an absent item, for which there is room. */
    int add(Object item, int hash) {
        if (!tryLink(size, hash)) {
            addTwin(item);
        }
        items[size] = item;
        hashes[size] = hash;
        return size++;
    }

    private void addTwin(Object item) {
        Map<Object, Integer> known = twins == null ? new HashMap<>() : twins;
        twins = known;
        try {
            known.put(item, size);
        } catch (RuntimeException | Error e) {
            // A map grows after it has taken the entry.
            known.remove(item);
            throw e;
        }
    }

    private boolean tryLink(int number, int hash) {
        int at = slotOf(hash);
        if (slots[at] != 0) {
            return false;
        }
        slots[at] = (long) hash << 32 | (number + 1);
        return true;
    }

    private void linkAll() {
        for (int number = 0; number < size; number++) {
            boolean unused = tryLink(number, hashes[number]);
        }
    }

    /** Drops the other items, and numbers these anew in the same order. */
    void retain(IntPredicate keeps) {
        twins = twins == null ? null : twinsAmong(keeps, twins);
        int kept = 0;
        for (int number = 0; number < size; number++) {
            if (keeps.test(number)) {
                items[kept] = items[number];
                hashes[kept++] = hashes[number];
            }
        }
        Arrays.fill(items, kept, size, null);
        Arrays.fill(slots, 0);
        size = kept;
        linkAll();
    }

    /** One that has become the first of its hash code may stay among them, where no lookup reaches it. */
    private @Nullable Map<Object, Integer> twinsAmong(IntPredicate keeps, Map<Object, Integer> old) {
        int[] numbers = new int[size];
        for (int number = 0, kept = 0; number < size; number++) {
            numbers[number] = keeps.test(number) ? kept++ : ABSENT;
        }
        Map<Object, Integer> left = new HashMap<>();
        for (Map.Entry<Object, Integer> twin : old.entrySet()) {
            if (numbers[twin.getValue()] != ABSENT) {
                left.put(twin.getKey(), numbers[twin.getValue()]);
            }
        }
        return left.isEmpty() ? null : left;
    }
}
