package dev.upsum.internal.engine;

import dev.upsum.internal.snapshot.Ranking;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Rows;
import dev.upsum.internal.table.Segment;
import dev.upsum.internal.table.Shard;
import dev.upsum.internal.table.Table;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * One pass of ranking an aggregator without time. It copies a few rows under their shard, and scores them with no lock. If a drain
 * or a removal replaces the segment between two copies, its rows have other numbers, and the ranking starts again. For one thread.
 */
public final class Leaderboard<K, V> {
    private static final int PLAIN_ROWS = 512;
    private static final int ROWS_WITH_SKETCHES = 32;

    /** After so many passes it copies each segment whole, which nothing can overtake. */
    private static final int PASSES_BY_SLICES = 3;

    private final Engine<K, V> engine;
    private final Ranking<K> ranking;
    private final ToDoubleFunction<? super V> score;
    private final int sliceRows;
    private final Rows slice;

    // Where the pass is. Rows that come after it has reached their segment are left out.
    private @Nullable Segment segment;
    private int next;
    private int end;
    private boolean overtaken;

    private Leaderboard(Engine<K, V> engine, int n, ToDoubleFunction<? super V> score, boolean bySlices) {
        this.engine = engine;
        this.ranking = new Ranking<>(n);
        this.score = Objects.requireNonNull(score, "score");
        int few = engine.type.format.refCount == 0 ? PLAIN_ROWS : ROWS_WITH_SKETCHES;
        this.sliceRows = bySlices ? few : Integer.MAX_VALUE;
        this.slice = new Rows(engine.type.format, engine.keyType.hasObject(), 0);
    }

    /** The guard runs each step that takes the engine's locks. */
    public static <K, V> List<Map.Entry<K, V>> top(
            Engine<K, V> engine, int n, ToDoubleFunction<? super V> score, Consumer<Runnable> guard) {
        for (int pass = 0; ; pass++) {
            Leaderboard<K, V> board = new Leaderboard<>(engine, n, score, pass < PASSES_BY_SLICES);
            if (board.rankAll(guard) || pass == PASSES_BY_SLICES) {
                return board.ranking.finish(engine.type);
            }
        }
    }

    /** False if it was overtaken. */
    private boolean rankAll(Consumer<Runnable> guard) {
        guard.accept(engine.reader::settleAll);
        Table table = engine.store.untimed();
        for (int number = 0; number < engine.store.settings.overflowShard() && !overtaken; number++) {
            Runnable step = stepIn(table, number);
            next = 0;
            do {
                guard.accept(step);
                rankSlice();
            } while (next < end && !overtaken);
        }
        return !overtaken;
    }

    private Runnable stepIn(Table table, int number) {
        Shard shard = engine.store.settings.shards()[number];
        Runnable copy = () -> copySlice(table, number);
        return () -> {
            shard.letWritersPass();
            shard.hold(copy);
        };
    }

    private void copySlice(Table table, int number) {
        if (next == 0) {
            segment = table.segment(number);
            end = segment == null ? 0 : segment.size();
        }
        overtaken = segment == null ? table.isRetired() : !table.holds(segment);
        slice.empty();
        if (segment != null && !overtaken) {
            int count = Math.min(sliceRows, end - next);
            segment.copyInto(slice, next, count);
            next += count;
        }
    }

    private void rankSlice() {
        StateType<V> type = engine.type;
        Rows rows = slice;
        for (int row = 0; row < rows.size(); row++) {
            if (rows.count(row) > 0) {
                double scored = score.applyAsDouble(type.finish(rows, row));
                if (!ranking.rulesOut(scored)) {
                    consider(scored, row);
                }
            }
        }
    }

    private void consider(double scored, int row) {
        K key = engine.keyType.key(slice.word(row), slice.key(row), Table.UNTIMED);
        if (ranking.takes(scored, key)) {
            ranking.add(scored, key, slice.peek(row));
        }
    }
}
