package dev.upsum.postgres;

import dev.upsum.ResultPart;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fetches fewer rows of one result at once, the larger their sketches and states turn out to be. */
final class FetchSize {
    static final int BYTES_AT_ONCE = 4 << 20;

    // Small rows may be followed by large ones, and a state has no bound at all.
    private static final int FIRST = 8;
    private static final int MOST_WITH_SKETCHES = 256;
    private static final int MOST_WITH_STATES = 32;

    private final int most;
    private long largestRow;

    FetchSize(List<PartColumns> parts) {
        this.most = parts.stream()
                .mapToInt(own -> mostWith(own.part().type()))
                .min()
                .orElseThrow();
    }

    private static int mostWith(ResultPart.Type type) {
        return switch (type) {
            case STATE -> MOST_WITH_STATES;
            case HLL, BINS -> MOST_WITH_SKETCHES;
            default -> Sql.FETCH_ROWS;
        };
    }

    int first() {
        return most == Sql.FETCH_ROWS ? most : FIRST;
    }

    void note(ResultSet rows, List<@Nullable Object> values) throws SQLException {
        long bytes = 1;
        for (Object value : values) {
            bytes += value instanceof byte[] large ? large.length : value instanceof long[] bins ? 8L * bins.length : 0;
        }
        if (bytes > largestRow) {
            largestRow = bytes;
            rows.setFetchSize((int) Math.max(1, Math.min(most, BYTES_AT_ONCE / bytes)));
        }
    }
}
