package dev.upsum.clickhouse;

import static java.util.Objects.requireNonNullElseGet;

import dev.upsum.flush.Batch;
import dev.upsum.store.StorageException;
import dev.upsum.store.internal.BatchNumbers;
import dev.upsum.store.internal.Patience;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jspecify.annotations.Nullable;

/**
 * The small table beside the rows. It holds the settings, each writer's finished batches, and the claims of those at work.
 *
 * <p>ClickHouse has no locks. So whoever reads rows to replace them, or deletes some, first inserts a claim and then reads those of the
 * others: of two who clash, at least one sees the other. The server refuses an insert whose claim is about to lapse. Thread-safe.
 */
final class Ledger {
    static final String DEFINITION =
            "(kind String, subject String, first UInt64, last UInt64, note String, until DateTime)";
    static final String ENGINE = "ReplacingMergeTree(last) ORDER BY (kind, subject, first)";
    static final String DELETE = "delete";

    private static final long WITHDRAWN = Long.MAX_VALUE;
    private static final List<String> COLUMNS = List.of("kind", "subject", "first", "last", "note", "until");

    /**
     * What was found on making a claim.
     *
     * @param others the notes of the other claims: {@link #DELETE}, or a batch's id
     * @param deadline the last second of the server's clock in which rows may be inserted under this one
     */
    record Seen(List<String> others, BatchNumbers finished, long deadline) {}

    private final Server server;
    private final String name;
    private final long seconds;

    /** Each is one row. They are used again, so that the table does not grow with every flush. */
    private final Deque<Claim> free = new ConcurrentLinkedDeque<>();

    Ledger(Server server, String qualifiedName) {
        this.server = server;
        this.name = qualifiedName;
        this.seconds = server.timeout().plusMillis(999).toSeconds();
    }

    /** Long enough for the claim of a dead process to lapse. */
    Patience patience() {
        return new Patience(Duration.ofSeconds(2 * seconds + 3));
    }

    Claim claim() {
        return requireNonNullElseGet(free.poll(), Claim::new);
    }

    BatchNumbers finished(UUID writer) {
        return finishedIn(read("kind = 'batches' AND subject = '" + writer + "'"));
    }

    private static BatchNumbers finishedIn(List<String[]> rows) {
        BatchNumbers finished = new BatchNumbers();
        rows.stream()
                .filter(row -> row[0].equals("batches"))
                .forEach(row -> finished.add(Long.parseLong(row[2]), Long.parseLong(row[3])));
        return finished;
    }

    /** The subjects and notes of a kind, oldest first. */
    List<Map.Entry<String, String>> notes(String kind) {
        return read("kind = '" + kind + "' AND last != " + WITHDRAWN + " ORDER BY last DESC, subject").stream()
                .map(row -> Map.entry(row[1], row[4]))
                .toList();
    }

    /** Of notes with the same subject and author, the first stays. */
    void addNotes(String kind, Map<String, String> notes, long author) {
        RowBinary rows = new RowBinary();
        long rank = WITHDRAWN - 1_000_000 * System.currentTimeMillis();
        for (Map.Entry<String, String> note : notes.entrySet()) {
            add(rows, kind, note.getKey(), author, rank--, note.getValue());
        }
        if (!notes.isEmpty()) {
            server.insert(name, COLUMNS, rows);
        }
    }

    void withdrawNotes(String kind, Set<String> subjects, long author) {
        RowBinary rows = new RowBinary();
        subjects.forEach(subject -> add(rows, kind, subject, author, WITHDRAWN, ""));
        server.insert(name, COLUMNS, rows);
    }

    private static void add(RowBinary rows, String kind, String subject, long first, long last, String note) {
        rows.string(kind).string(subject).int64(first).int64(last).string(note).whole(0, Integer.BYTES);
    }

    private List<String[]> read(String condition) {
        return server.rows(
                List.of("kind", "subject", "first", "last", "note", "toUInt32(until)", "toUInt32(now())"),
                "FROM " + name + " FINAL WHERE " + condition);
    }

    /** For one thread, from {@link #claim} until it is closed. */
    final class Claim implements AutoCloseable {
        private final String holder = UUID.randomUUID().toString();
        private long step;
        private boolean isHeld;
        private boolean isInDoubt;

        private long madeAtNanos;

        // By the server's clock.
        private long seenAt;
        private long until;

        /** Makes or renews it. */
        Seen make(String note, @Nullable UUID writer) {
            isHeld = true;
            madeAtNanos = System.nanoTime();
            server.execute("INSERT INTO %s (%s) SELECT 'claim', '%s', 0, %s, '%s', now() + %s"
                    .formatted(name, String.join(", ", COLUMNS), holder, ++step, note, 2 * seconds));
            List<String[]> rows =
                    read("(kind = 'claim' AND until >= now()) OR (kind = 'batches' AND subject = '" + writer + "')");
            String[] own = rows.stream()
                    .filter(row -> row[1].equals(holder) && row[3].equals(Long.toString(step)))
                    .findAny()
                    .orElseThrow(() -> new StorageException(
                            name
                                    + " does not show what was just inserted; send all requests to one server, and allow them time",
                            null));
            until = Long.parseLong(own[5]);
            seenAt = Long.parseLong(own[6]);
            return new Seen(
                    rows.stream()
                            .filter(row -> row[0].equals("claim") && !row[1].equals(holder))
                            .map(row -> row[4])
                            .toList(),
                    finishedIn(rows),
                    until - seconds);
        }

        /** Throws if it had lapsed, as a writer may then have read rows that it will put back. */
        void renewForDelete() {
            long heldUntil = until;
            Seen unused = make(DELETE, null);
            if (seenAt > heldUntil) {
                throw new StorageException(
                        "the delete was so slow that its claim in " + name
                                + " lapsed, and rows may come back; call it again, or allow a longer timeout",
                        null);
            }
        }

        /** So that it outlasts one more request, however slow. */
        void renewForDeleteIfOld() {
            if (System.nanoTime() - madeAtNanos > server.timeout().toNanos() / 4) {
                renewForDelete();
            }
        }

        /** A change that fails may still be on its way, so the claim is then left to lapse. */
        void guard(Runnable change) {
            isInDoubt = true;
            change.run();
            isInDoubt = false;
        }

        void release() {
            release(new RowBinary());
        }

        /** Records a batch as finished, in the same insert. */
        void finish(Batch<?, ?> batch, BatchNumbers finished) {
            Map.Entry<Long, Long> range = finished.add(batch.number(), batch.number());
            RowBinary rows = new RowBinary();
            add(rows, "batches", batch.writer().toString(), range.getKey(), range.getValue(), "");
            release(rows);
        }

        private void release(RowBinary rows) {
            add(rows, "claim", holder, 0, ++step, "");
            server.insert(name, COLUMNS, rows);
            isHeld = false;
        }

        @Override
        public void close() {
            if (!isInDoubt) {
                try {
                    if (isHeld) {
                        release();
                    }
                } finally {
                    free.push(this);
                }
            }
        }
    }
}
