package dev.upsum.internal.snapshot;

import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.KeyOrder;
import dev.upsum.internal.table.Row;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;

/** The best n rows so far: by score with NaN last, then by {@link KeyOrder}, then by arrival. For one thread. */
public final class Ranking<K> {
    /** The rank is the negated score, so that the least is best and NaN, which compares as the greatest, is worst. */
    private record Place<K>(double rank, K key, long arrival, Row state) {}

    private final int n;
    private final PriorityQueue<Place<K>> worstFirst = new PriorityQueue<>((left, right) -> {
        int order = compare(right.rank, right.key, left);
        return order != 0 ? order : Long.compare(right.arrival, left.arrival);
    });
    private long arrivals;

    /** No lower score has a chance. */
    private double cutoff = Double.NaN;

    public Ranking(int n) {
        if (n < 0) {
            throw new IllegalArgumentException("top needs a number of keys from 0 up, but was given " + n);
        }
        this.n = n;
    }

    private static double rankOf(double score) {
        // Not a plain minus, which would tell the two zeros apart.
        return 0.0 - score;
    }

    private int compare(double rank, K key, Place<K> other) {
        int order = Double.compare(rank, other.rank);
        return order != 0 ? order : KeyOrder.compare(key, other.key);
    }

    /** Spares most rows the making of their keys. */
    public boolean rulesOut(double score) {
        return score < cutoff;
    }

    public boolean takes(double score, K key) {
        return worstFirst.size() < n || (n > 0 && compare(rankOf(score), key, worstFirst.element()) < 0);
    }

    /** Adds a row that it {@link #takes}. Nobody may change the state. */
    public void add(double score, K key, Row state) {
        if (worstFirst.size() == n) {
            worstFirst.remove();
        }
        worstFirst.add(new Place<>(rankOf(score), key, arrivals++, state));
        cutoff = worstFirst.size() == n ? -worstFirst.element().rank : Double.NaN;
    }

    /** Best first. It can be called once. */
    public <V> List<Map.Entry<K, V>> finish(StateType<V> type) {
        List<Map.Entry<K, V>> top = new ArrayList<>(worstFirst.size());
        while (!worstFirst.isEmpty()) {
            Place<K> place = worstFirst.remove();
            top.add(new AbstractMap.SimpleImmutableEntry<>(place.key, type.finish(place.state)));
        }
        Collections.reverse(top);
        return Collections.unmodifiableList(top);
    }
}
