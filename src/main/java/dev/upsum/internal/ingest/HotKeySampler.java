package dev.upsum.internal.ingest;

/**
 * Finds the keys that deserve a sub-row: those that come again while a small array still remembers them. Where hardly any do, it
 * has the lane stop looking for a while. Guarded by its lane.
 */
final class HotKeySampler {
    private static final int REMEMBERED = 2048;
    private static final int EVENTS_PER_REVIEW = 16_384;
    private static final int POOR_SHARE = 8;

    /** For sub-rows that repeat their rows' sketches, and which a batch would have read ahead. */
    private static final int POOR_SHARE_IF_COSTLY = 2;

    private static final int EVENTS_TO_REST = 1 << 20;

    /** Full sub-rows are chosen afresh after this many reviews, as other keys may have turned hot. */
    private static final int REVIEWS_TO_RELEARN = 1024;

    private final boolean eager;
    private final int poorShare;
    private final char[] recent = new char[REMEMBERED];
    private int events;
    private int promising;
    private int reviewsWhileFull;
    private int resting;

    HotKeySampler(boolean eager, boolean costly) {
        this.eager = eager;
        this.poorShare = costly ? POOR_SHARE_IF_COSTLY : POOR_SHARE;
    }

    /** Whether to look for sub-rows for these next events. */
    boolean looks(int count) {
        if (resting <= 0) {
            return true;
        }
        resting -= count;
        return false;
    }

    boolean isHot(long name) {
        long hash = name * 0x9E3779B97F4A7C15L;
        hash = (hash ^ hash >>> 32) * 0xD6E8FEB86659FD93L;
        int slot = (int) (hash >>> 48) & (REMEMBERED - 1);
        char mark = (char) (hash >>> 32 | 1);
        boolean again = recent[slot] == mark;
        recent[slot] = mark;
        promising += again ? 1 : 0;
        return again || eager;
    }

    /** Hears how the latest events went. */
    boolean wantsFreshStart(int count, int hits, boolean full) {
        events += count;
        promising += hits;
        if (events < EVENTS_PER_REVIEW) {
            return false;
        }
        boolean poor = promising < events / poorShare && !eager;
        boolean stale = full && promising < events - events / POOR_SHARE && ++reviewsWhileFull > REVIEWS_TO_RELEARN;
        resting = poor ? EVENTS_TO_REST : 0;
        reviewsWhileFull = stale ? 0 : reviewsWhileFull;
        events = 0;
        promising = 0;
        return poor || stale;
    }

    long heapBytes() {
        return 2L * REMEMBERED;
    }
}
