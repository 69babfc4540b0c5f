package dev.upsum.redis;

import dev.upsum.store.internal.BatchNumbers;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A writer's entry in the ledger: ranges of whole batches, such as {@code 1-7}, and {@code 8@place} for one in part. For one thread. */
final class Progress {
    private final BatchNumbers whole = new BatchNumbers();
    private final Map<Long, Place> partial = new TreeMap<>();

    Progress(String text) {
        for (String entry : text.split(" ", -1)) {
            int at = entry.indexOf('@');
            int dash = entry.indexOf('-');
            if (at >= 0) {
                partial.put(Long.valueOf(entry.substring(0, at)), Place.parse(entry.substring(at + 1)));
            } else if (dash >= 0) {
                whole.add(Long.parseLong(entry.substring(0, dash)), Long.parseLong(entry.substring(dash + 1)));
            }
        }
    }

    boolean hasAllOf(long batch) {
        return whole.has(batch);
    }

    /** The last row of the batch that is stored; null if there is none. */
    @Nullable
    Place reachedIn(long batch) {
        return partial.get(batch);
    }

    /** With null for the batch's end. */
    String textAfter(long batch, @Nullable Place reached) {
        if (reached == null) {
            partial.remove(batch);
            whole.add(batch, batch);
        } else {
            partial.put(batch, reached);
        }
        StringJoiner text = new StringJoiner(" ");
        whole.forEachRange((first, last) -> text.add(first + "-" + last));
        partial.forEach((number, place) -> text.add(number + "@" + place.text()));
        return text.toString();
    }
}
