package dev.upsum.internal.engine;

import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps thousands of aggregators that each had a burst from filling the heap with lanes. The JVM has places for only so many, and one
 * that finds none must stay busy for a second, so that idle holders cannot keep it slow. Racy on purpose: a lost update only moves the
 * moment at which lanes open.
 */
final class LanePermit {
    private static final long HEAP_BYTES_A_PLACE = 2 << 20;
    private static final int MOST_PLACES = 1 << 14;
    private static final long SECOND_NANOS = 1_000_000_000;

    /** An aggregator that stays busy asks more often than this. */
    private static final long PAUSE_NANOS = 250_000_000;

    private static final @Nullable Holder[] PLACES =
            new Holder[(int) Math.min(MOST_PLACES, 1 + Runtime.getRuntime().maxMemory() / HEAP_BYTES_A_PLACE)];

    /** Places are handed out in turn, so the next is the one whose holder is likeliest to be gone. */
    private static int nextPlace;

    private static final class Holder extends WeakReference<DirectWriter> {
        Holder(DirectWriter writer) {
            super(writer);
        }
    }

    private int place;
    private long lastAsked = System.nanoTime() - PAUSE_NANOS;
    private long askingSince;

    boolean isGranted(DirectWriter writer, long now) {
        if (now - lastAsked >= PAUSE_NANOS) {
            askingSince = now;
        }
        lastAsked = now;
        return writer.equals(holderOf(place)) || takeNextPlace(writer) || now - askingSince >= SECOND_NANOS;
    }

    private boolean takeNextPlace(DirectWriter writer) {
        int next = nextPlace;
        nextPlace = (next + 1) % PLACES.length;
        DirectWriter holder = holderOf(next);
        if (holder != null && holder.isBusy()) {
            return false;
        }
        PLACES[next] = new Holder(writer);
        place = next;
        return true;
    }

    private static @Nullable DirectWriter holderOf(int place) {
        Holder holder = PLACES[place];
        return holder == null ? null : holder.get();
    }
}
