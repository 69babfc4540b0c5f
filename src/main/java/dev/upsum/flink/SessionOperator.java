package dev.upsum.flink;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;

/**
 * The local step for session windows. It holds one piece of a session per key, and sends it on when an event does not
 * touch it. The global step joins the pieces.
 */
final class SessionOperator<T, K> extends LocalOperator<T, K> {
    private static final long serialVersionUID = 1L;

    private static final class Piece {
        final PartialState partial;
        TimeWindow window;

        Piece(PartialState partial, TimeWindow window) {
            this.partial = partial;
            this.window = window;
        }
    }

    private final WindowAssigner<? super T, TimeWindow> assigner;
    private Map<K, Piece> pieces = new HashMap<>();
    private long earliestStart = Long.MAX_VALUE;

    SessionOperator(Step<T, K> step, WindowAssigner<? super T, TimeWindow> assigner) {
        super(step);
        this.assigner = assigner;
    }

    @Override
    void hold(K key, T event, long timestamp) {
        TimeWindow window = assigner.assignWindows(event, timestamp, CarriedWindows.SYSTEM_TIME)
                .iterator()
                .next();
        Piece piece = pieces.get(key);
        if (piece != null && piece.window.intersects(window)) {
            piece.window = piece.window.cover(window);
        } else {
            if (piece != null) {
                send(key, piece);
            }
            piece = new Piece(newPartial(), window);
            pieces.put(ownCopy(key), piece);
        }
        add(event, piece.partial);
        // A claim is not enough here: another task's late event may need this piece to join it to an open session.
        if (mayBeIgnored() || isDue(window.getStart(), watermark())) {
            pieces.remove(key);
            send(key, piece);
        } else {
            earliestStart = Math.min(earliestStart, window.getStart());
        }
    }

    @Override
    void sendDueAt(long watermark) {
        if (isDue(earliestStart, watermark)) {
            pieces.forEach(this::send);
            pieces = new HashMap<>();
            earliestStart = Long.MAX_VALUE;
        }
    }

    // A piece may extend a session elsewhere that ends where the piece starts, and that one closes a millisecond
    // before its end.
    private static boolean isDue(long start, long watermark) {
        return start <= watermark || start - 1 == watermark;
    }

    private void send(K key, Piece piece) {
        send(key, CarriedWindows.boundsOf(List.of(piece.window)), piece.partial);
    }
}
