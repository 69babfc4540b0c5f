package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Restorer.KeyRow;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.snapshot.KeyType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * A discard, as the journal makes it. One record lists the keys, so that a crash leaves all of them or none. A checkpoint then makes the
 * log needless, that record too, and the log is overwritten.
 */
final class Discards {
    private Discards() {}

    /** The caller keeps drains out. */
    static <K> void discard(
            Run run, KeyType<K> keyType, List<K> inTables, Predicate<? super K> test, Runnable removal) {
        requireNoSpool(run);
        List<K> keys = new ArrayList<>(inTables);
        List<Outbox.Kept> batches = new ArrayList<>();
        for (Outbox.Kept batch : run.outbox.list()) {
            batches.add(batch.<K>without(key -> test.test(key) && keys.add(key)));
        }
        run.pens.stop(() -> {
            run.requireOpen();
            run.prepare(RecordType.DISCARD, out -> write(keys, keyType, run.entries, out));
            removal.run();
            run.outbox.replace(batches);
            run.pens.endEra();
        });
        try {
            run.checkpointer.purge();
        } catch (IOException e) {
            throw new UncheckedIOException(
                    "the keys are discarded, but the files in " + run.disk.pathOf("") + " still name them: "
                            + e.getMessage() + "; discard them again",
                    e);
        }
    }

    /** Only a flusher reads the batches that a spool left in the directory. */
    private static void requireNoSpool(Run run) {
        try {
            if (!run.engine.retention.isLeased()
                    && run.disk.list().stream().anyMatch(name -> name.endsWith(".batch"))) {
                throw new IllegalStateException("a spool has left batches in " + run.disk.pathOf("")
                        + ", which may hold these keys too; start the flusher, and call its discard");
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot list " + run.disk.pathOf("") + ": " + e.getMessage(), e);
        }
    }

    private static <K> void write(List<K> keys, KeyType<K> keyType, EntryWriter entries, ByteOutput out) {
        for (K key : keys) {
            entries.writeKey(out, keyType.word(key), keyType.object(key));
            Instant start = keyType.start(key);
            out.writeSigned(start == null ? 0 : start.toEpochMilli());
        }
    }

    static <K> List<K> read(ByteInput in, EntryReader entries, KeyType<K> keyType) {
        List<K> keys = new ArrayList<>();
        while (in.remaining() > 0) {
            KeyRow key = entries.readKey(in);
            keys.add(keyType.key(key.word, key.object, in.readSigned()));
        }
        return keys;
    }
}
