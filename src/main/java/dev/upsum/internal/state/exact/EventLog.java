package dev.upsum.internal.state.exact;

import dev.upsum.internal.state.exact.ExactKind.EventVisitor;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The state of {@link ExactKind}: blocks that no longer change, oldest first, then a tail that takes new events.
 *
 * <p>When the tail reaches a small share of the events it is sorted into the last block, so a row is mostly one sorted
 * block for every {@link #FULL_BLOCK} events. The limits on both bound the time for which an offer holds its row.
 *
 * <p>An add that runs out of memory changes no event: a full tail is sorted before the next event joins, not after.
 */
final class EventLog {
    /** A log with fewer events is never sorted, and a merge copies it: a shared block would outweigh its events. */
    static final int TINY = 64;

    private static final int TAIL_SHARE = 16;
    private static final int SHORTEST_TAIL = 32;
    private static final int LONGEST_TAIL = 2048;
    private static final int FULL_BLOCK = 16_384;
    /** Up to here a sorted copy of the keys is cheaper than a {@link RankIndex}. */
    private static final int SORT_TO_QUERY = 512;

    private static final int OBJECT_BYTES = 56;
    private static final EventBlock[] NO_BLOCKS = {};

    private final boolean keepsOrder;
    private EventBlock[] blocks = NO_BLOCKS;
    private int blockCount;
    private @Nullable EventBlock tail;
    private long count;
    /** The memory of {@link #blocks}, and of what it holds. */
    private long blockBytes;

    // What the first query leaves for later ones: one of the two. Guarded by this.
    private @Nullable RankIndex index;
    private long @Nullable [] sortedKeys;

    EventLog(boolean keepsOrder) {
        this.keepsOrder = keepsOrder;
    }

    long count() {
        return count;
    }

    void add(double value, int residual, long millis, int nanos, boolean hasId, long idHash) {
        append(value, residual, millis, nanos, hasId, idHash, tailLimit());
    }

    /** Whether {@link #add} is sure not to allocate. */
    boolean hasRoomFor(int residual, long millis, int nanos, boolean hasId) {
        return tail != null && tail.size() < tailLimit() && tail.hasRoomFor(residual, millis, nanos, hasId);
    }

    private int tailLimit() {
        return count < TINY ? TINY : (int) Math.max(SHORTEST_TAIL, Math.min(LONGEST_TAIL, count / TAIL_SHARE));
    }

    private void append(double value, int residual, long millis, int nanos, boolean hasId, long idHash, int limit) {
        if (tail != null && tail.size() >= limit) {
            sortIn(tail);
        }
        EventBlock open = tail == null ? emptyBlock() : tail;
        open.append(value, residual, millis, nanos, hasId, idHash, limit);
        // A store that changes nothing would still dirty the collector's card.
        if (tail == null) {
            tail = open;
        }
        count++;
    }

    private void sortIn(EventBlock full) {
        int last = blockCount - 1;
        if (last >= 0 && blocks[last].isSorted() && blocks[last].arrivals() < FULL_BLOCK) {
            EventBlock both = blocks[last].sortedWith(full);
            blockBytes += both.heapBytes() - blocks[last].heapBytes();
            blocks[last] = both;
        } else {
            push(emptyBlock().sortedWith(full));
        }
        tail = null;
    }

    private EventBlock emptyBlock() {
        return new EventBlock(EventShape.narrowest(keepsOrder));
    }

    private void push(EventBlock block) {
        if (blockCount == blocks.length) {
            blocks = Arrays.copyOf(blocks, 2 * blockCount + 2);
            blockBytes += (long) (blocks.length - blockCount) * Integer.BYTES;
        }
        blockBytes += block.heapBytes();
        blocks[blockCount++] = block;
    }

    /** Adds the events of another log after this one's. */
    void addAll(EventLog other) {
        if (other.count < TINY) {
            other.replay((value, residual, millis, nanos, hasId, idHash) ->
                    append(value, residual, millis, nanos, hasId, idHash, LONGEST_TAIL));
            return;
        }
        if (tail != null) {
            push(tail);
        }
        for (int i = 0; i < other.blockCount; i++) {
            push(other.blocks[i]);
        }
        tail = other.frozenTail();
        count += other.count;
    }

    EventLog copy() {
        EventLog copy = new EventLog(keepsOrder);
        copy.blocks = blockCount == 0 ? NO_BLOCKS : Arrays.copyOf(blocks, blockCount);
        copy.blockCount = blockCount;
        copy.blockBytes = blockBytes - (long) (blocks.length - blockCount) * Integer.BYTES;
        copy.tail = frozenTail();
        copy.count = count;
        return copy;
    }

    private @Nullable EventBlock frozenTail() {
        return tail == null ? null : tail.frozen();
    }

    EventLog between(long fromMillis, long toMillis) {
        EventLog part = new EventLog(keepsOrder);
        for (EventBlock block : allBlocks()) {
            EventBlock kept = block.between(fromMillis, toMillis);
            if (kept.size() > 0) {
                part.push(kept);
                part.count += kept.size();
            }
        }
        return part;
    }

    void replay(EventVisitor visitor) {
        for (int i = 0; i < blockCount; i++) {
            blocks[i].replay(visitor);
        }
        if (tail != null) {
            tail.replay(visitor);
        }
    }

    /** The values at ranks counted from 1. The log must not change afterwards. */
    double[] valuesAt(long[] ranks) {
        long[] indexes = new long[ranks.length];
        Arrays.setAll(indexes, i -> Objects.checkIndex(ranks[i] - 1, count));
        long[] keys = count <= SORT_TO_QUERY ? keysBySorting(indexes) : index().keysAt(indexes);
        double[] values = new double[keys.length];
        Arrays.setAll(values, i -> SortKeys.valueOf(keys[i]));
        return values;
    }

    long countAtMost(double bound) {
        long atMost = 0;
        for (EventBlock block : allBlocks()) {
            atMost += block.countAtMost(SortKeys.of(bound));
        }
        return atMost;
    }

    private synchronized RankIndex index() {
        if (index == null) {
            index = new RankIndex(allBlocks(), count);
        }
        return index;
    }

    private synchronized long[] keysBySorting(long[] indexes) {
        if (sortedKeys == null) {
            sortedKeys = new long[(int) count];
            int filled = 0;
            for (EventBlock block : allBlocks()) {
                System.arraycopy(block.keys(), 0, sortedKeys, filled, block.size());
                filled += block.size();
            }
            Arrays.sort(sortedKeys);
        }
        long[] keys = new long[indexes.length];
        for (int i = 0; i < keys.length; i++) {
            keys[i] = sortedKeys[(int) indexes[i]];
        }
        return keys;
    }

    private EventBlock[] allBlocks() {
        EventBlock[] all = Arrays.copyOf(blocks, blockCount + (tail == null ? 0 : 1));
        if (tail != null) {
            all[blockCount] = tail;
        }
        return all;
    }

    long heapBytes() {
        return OBJECT_BYTES + blockBytes + (tail == null ? 0 : tail.heapBytes());
    }
}
