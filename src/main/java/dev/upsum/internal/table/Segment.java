package dev.upsum.internal.table;

import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A fixed array of slots with linear probing. A slot is a key word and then a state; once used, it belongs to its key
 * for the life of the segment, so a probe needs no lock. Everything that uses up slots holds {@link #lock}.
 *
 * <p>The word of an object key is its hash code. From the third key with one hash code on, a {@link Crowd} stands in a
 * retired slot under that word, and each member's word has its number in the high half.
 */
final class Segment extends Rows {
    static final int ABSENT = -1;

    private static final int KEYS_BEFORE_A_CROWD = 2;

    final ReentrantLock lock = new ReentrantLock();
    final int capacity;
    /** How many leading bits of the hash all of its keys share. */
    final int depth;
    /** Whether its rows lack their last word. */
    final boolean narrow;
    /** Whether a word and key name one of its rows and no other table's, as a {@link StripePool}'s shortcut needs. */
    final boolean hasShortcuts;

    private final long seed;
    private final int mostUsed;
    private final boolean objectKeys;

    // Guarded by the lock.
    int used;
    int removed;
    boolean replaced;

    Segment(Shape shape, long seed, int depth, boolean narrow, boolean hasShortcuts, int capacity, int mostUsed) {
        super(shape.format(), stateWords(shape, narrow), shape.refWidth(), capacity, 0);
        this.hasShortcuts = hasShortcuts;
        this.seed = seed;
        this.depth = depth;
        this.narrow = narrow;
        this.capacity = capacity;
        this.mostUsed = mostUsed;
        this.objectKeys = shape.objectKeys();
    }

    /** One live row with no key. */
    static Segment single(Shape shape, long seed) {
        Segment single = new Segment(shape, seed, 0, false, false, 1, 0);
        single.clear(0);
        single.unlock(0);
        return single;
    }

    private static int stateWords(Shape shape, boolean narrow) {
        return shape.format().blank.length - (narrow ? 1 : 0);
    }

    /** The high half picks the segment and the low half the slot. */
    static long hash(long word, long seed) {
        long mixed = (word ^ seed) * 0x9E3779B97F4A7C15L;
        return (mixed ^ (mixed >>> 32)) * 0xD6E8FEB86659FD93L;
    }

    @SuppressWarnings("ReferenceEquality")
    static boolean sameKey(Object key, @Nullable Object held) {
        return key == held || key.equals(held);
    }

    /** The key's slot, which may be retired, or {@link #ABSENT}. With no key, the word alone decides. */
    int find(long hash, long word, @Nullable Object key) {
        int slot = home(hash);
        while (true) {
            int at = slot * width;
            if (Control.read(words, at + 1) == 0) {
                return ABSENT;
            }
            if (words[at] == word) {
                if (key == null) {
                    return slot;
                }
                Object held = heldAt(slot);
                if (held instanceof Crowd crowd) {
                    int member = findMember(crowd, word, key);
                    if (member != ABSENT) {
                        return member;
                    }
                } else if (sameKey(key, held)) {
                    return slot;
                }
            }
            slot = next(slot);
        }
    }

    private int findMember(Crowd crowd, long word, Object key) {
        long number = crowd.numberOf(key);
        long memberWord = word | number << 32;
        return number == Crowd.NOT_A_MEMBER ? ABSENT : find(hash(memberWord, seed), memberWord, null);
    }

    /** As {@link Table#tryUpdate}, probing from any slot. It declines a key in a crowd. */
    boolean tryUpdate(
            int firstSlot,
            long word,
            @Nullable Object key,
            QuickUpdate update,
            long whole,
            double value,
            Stripes stripes) {
        long[] state = words;
        int slot = firstSlot;
        for (int at = slot * width + 1; ; at += width, slot++) {
            if (at >= state.length) {
                at = 1;
                slot = 0;
            }
            long control = Control.read(state, at);
            if (control == 0) {
                return false;
            }
            if (state[at - 1] == word) {
                // A row with no events is left to the general way, which counts it as undrained.
                if ((control & Control.FLAGS) != Control.USED
                        || Control.count(control) == 0
                        || (key != null && !sameKey(key, heldAt(slot)))
                        || !Control.tryLock(state, at, control)) {
                    return false;
                }
                long next = update.apply(state, at, control, whole, value);
                Control.publish(state, at, next);
                if (Heat.isSampled(next)) {
                    stripes.stripeIfHot(this, slot);
                }
                return next != control;
            }
        }
    }

    /** Reads from the cache lines that a probe from this slot is likely to need. */
    long touch(int slot) {
        int at = slot * width;
        return at + 16 < words.length ? words[at] + words[at + 8] + words[at + 16] : 0;
    }

    int touchRefs(int slot) {
        return refWidth > 0 && refs[ref(slot)] != null ? 1 : 0;
    }

    /** Reads the headers of a slot's key and sketches, and the far end of a sketch that is a bare array. */
    long touchObjects(int slot) {
        long loaded = 0;
        for (int i = 0; slot != ABSENT && i < refWidth; i++) {
            if (refs[ref(slot) + i] instanceof long[] array && array.length > 0) {
                loaded += array[array.length / 2] + array[array.length - 1];
            }
        }
        return loaded;
    }

    /** Whether a key fits, and the crowd that it may start. */
    boolean hasRoom() {
        return used + (objectKeys ? 2 : 1) <= mostUsed;
    }

    /** Gives an absent key a slot, blank and locked. */
    int insert(long hash, long word, @Nullable Object key) {
        Crowd crowd = key == null ? null : crowdFor(hash, word);
        long ownWord = crowd == null || key == null ? word : word | crowd.add(key) << 32;
        int slot = occupy(ownWord, key);
        clear(slot);
        return slot;
    }

    /** The crowd that a new key with this word joins, or null if it needs none. */
    private @Nullable Crowd crowdFor(long hash, long word) {
        int sharing = 0;
        for (int slot = home(hash); control(slot) != 0; slot = next(slot)) {
            if (wordAt(slot) == word) {
                if (heldAt(slot) instanceof Crowd crowd) {
                    return crowd;
                }
                sharing++;
            }
        }
        if (sharing < KEYS_BEFORE_A_CROWD) {
            return null;
        }
        Crowd crowd = new Crowd();
        retire(occupy(word, crowd));
        return crowd;
    }

    /** Takes a free slot, which stays invisible until its control word is published. */
    private int occupy(long word, @Nullable Object key) {
        int slot = home(hash(word, seed));
        while (words[at(slot)] != 0) {
            slot = next(slot);
        }
        words[slot * width] = word;
        if (key != null) {
            refs[ref(slot + 1) - 1] = key;
        }
        used++;
        return slot;
    }

    /** Copies a locked row, or a crowd, into this segment before it is published. Returns the new slot. */
    int adopt(Segment from, int fromSlot) {
        int slot = occupy(from.wordAt(fromSlot), null);
        int at = at(slot);
        int fromAt = from.at(fromSlot);
        for (int i = 1; i < from.width - 1; i++) {
            words[at + i] = from.words[fromAt + i];
        }
        words[at] = from.words[fromAt] & ~Control.LOCKED;
        for (int i = 0; i < refWidth; i++) {
            refs[ref(slot) + i] = from.refs[from.ref(fromSlot) + i];
        }
        return slot;
    }

    /** Takes the key of a retired slot out of its crowd, if it is in one, before the slot is dropped. */
    void forget(int slot) {
        long number = wordAt(slot) >>> 32;
        if (objectKeys && number != Crowd.NOT_A_MEMBER) {
            Objects.requireNonNull(crowdFor(routingHash(slot), wordAt(slot) & 0xFFFFFFFFL))
                    .remove(Objects.requireNonNull(heldAt(slot)), number);
        }
    }

    boolean hasLiveRow() {
        for (int slot = 0; slot < capacity; slot++) {
            if (control(slot) != 0 && !Control.has(control(slot), Control.RETIRED)) {
                return true;
            }
        }
        return false;
    }

    boolean holdsLivingCrowd(int slot) {
        return keyAt(slot) instanceof Crowd crowd && !crowd.isEmpty();
    }

    /** The hash that picks the slot's segment. A crowd's members stay with it. */
    long routingHash(int slot) {
        return hash(objectKeys ? wordAt(slot) & 0xFFFFFFFFL : wordAt(slot), seed);
    }

    long hashAt(int slot) {
        return hash(wordAt(slot), seed);
    }

    long wordAt(int slot) {
        return words[slot * width];
    }

    @Nullable
    Object keyAt(int slot) {
        return objectKeys ? heldAt(slot) : null;
    }

    /** What drains took from the locked row. Only for a shape that retains. */
    @Nullable
    Row retainedAt(int slot) {
        return (Row) refs[ref(slot) + format.refCount];
    }

    void setRetained(int slot, @Nullable Row retained) {
        refs[ref(slot) + format.refCount] = retained;
    }

    private @Nullable Object heldAt(int slot) {
        return refs[ref(slot + 1) - 1];
    }

    int home(long hash) {
        return (int) (((hash & 0xFFFFFFFFL) * capacity) >>> 32);
    }

    private int next(int slot) {
        return slot + 1 == capacity ? 0 : slot + 1;
    }
}
