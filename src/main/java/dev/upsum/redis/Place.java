package dev.upsum.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.upsum.store.internal.RowId;
import java.time.Instant;
import java.util.Comparator;
import java.util.UUID;

/**
 * Where a row stands in the order in which every batch is written. It depends on no other row, so a discard shifts nothing, and it names
 * no key, so the ledger keeps nothing that was erased.
 */
record Place(Instant bucket, long hash) implements Comparable<Place> {
    private static final Comparator<Place> ORDER =
            Comparator.comparing(Place::bucket).thenComparingLong(Place::hash);

    static Place of(RowId id) {
        long hash = UUID.nameUUIDFromBytes(id.text().getBytes(UTF_8)).getMostSignificantBits();
        return new Place(id.bucket() == null ? Instant.MIN : id.bucket(), hash);
    }

    static Place parse(String text) {
        int slash = text.indexOf('/');
        return new Place(Instant.parse(text.substring(0, slash)), Long.parseLong(text.substring(slash + 1)));
    }

    String text() {
        return bucket + "/" + hash;
    }

    @Override
    public int compareTo(Place other) {
        return ORDER.compare(this, other);
    }
}
