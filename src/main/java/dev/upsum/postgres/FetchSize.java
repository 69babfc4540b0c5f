package dev.upsum.postgres;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Fetches fewer rows of one result at once, the larger their sketches and states turn out to be. */
final class FetchSize {
    static final int FIRST_WITH_BYTES = 8;
    static final int BYTES_AT_ONCE = 4 << 20;

    /** Small rows may be followed by large ones. */
    private static final int MOST_WITH_BYTES = 256;

    private long largestRow;

    void note(ResultSet rows, List<@Nullable Object> values) throws SQLException {
        long bytes = 1;
        for (Object value : values) {
            bytes += value instanceof byte[] large ? large.length : 0;
        }
        if (bytes > largestRow) {
            largestRow = bytes;
            rows.setFetchSize((int) Math.max(1, Math.min(MOST_WITH_BYTES, BYTES_AT_ONCE / bytes)));
        }
    }
}
