package dev.upsum.flush;

import dev.upsum.SnapshotCodec;
import dev.upsum.internal.journal.LockedDirectory;
import dev.upsum.internal.journal.SpoolFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A locked directory with one {@linkplain SpoolFiles file} for each undelivered batch. The caller makes one call at a time.
 */
final class Spool<K, V> {
    private static final Pattern UNFINISHED_SAVE = Pattern.compile("\\.upsum-[-0-9a-f]{36}\\.tmp");

    private final LockedDirectory directory;
    private final SnapshotCodec<K, V> codec;
    private final Map<String, Path> files = new HashMap<>();
    private final Set<String> saved = new HashSet<>();
    private final List<Batch<K, V>> recovered = new ArrayList<>();

    private long lastPlace;

    private Spool(LockedDirectory directory, SnapshotCodec<K, V> codec) {
        this.directory = directory;
        this.codec = codec;
    }

    static <K, V> Spool<K, V> open(Path directory, SnapshotCodec<K, V> codec) {
        try {
            LockedDirectory locked = LockedDirectory.tryLock(directory)
                    .orElseThrow(() -> new IllegalStateException("the spool " + directory
                            + " is in use by another flusher; give each flusher a directory of its own"));
            Spool<K, V> spool = new Spool<>(locked, codec);
            try {
                spool.recover();
            } catch (IOException | RuntimeException | Error e) {
                spool.close();
                throw e;
            }
            return spool;
        } catch (IOException e) {
            throw new UncheckedIOException("cannot open the spool " + directory + ": " + e, e);
        }
    }

    private void recover() throws IOException {
        for (SpoolFiles.Spooled batch : SpoolFiles.in(directory.path())) {
            lastPlace = batch.place();
            load(batch.id(), batch.file());
        }
        try (Stream<Path> listing = Files.list(directory.path())) {
            for (Path file : listing.toList()) {
                if (UNFINISHED_SAVE.matcher(file.getFileName().toString()).matches()) {
                    Files.delete(file);
                }
            }
        }
    }

    private void load(String id, Path file) {
        try {
            recovered.add(new Batch<>(
                    id, codec.load(file), Files.getLastModifiedTime(file).toInstant()));
        } catch (IOException | IllegalArgumentException e) {
            throw new UncheckedIOException(
                    "cannot read the spooled batch " + file + " (" + e.getMessage()
                            + "); start with the codec that wrote it, or move it away to go on without its events",
                    e instanceof IOException io ? io : new IOException(e));
        }
        files.put(id, file);
        saved.add(id);
    }

    /** What earlier flushers left, oldest first. Only the first call returns it. */
    List<Batch<K, V>> takeRecovered() {
        List<Batch<K, V>> batches = List.copyOf(recovered);
        recovered.clear();
        return batches;
    }

    boolean holds(Batch<K, V> batch) {
        return saved.contains(batch.id());
    }

    void save(Batch<K, V> batch) throws IOException {
        if (!holds(batch)) {
            // The name is kept even if saving fails, as the file may exist all the same.
            codec.save(batch.snapshot(), files.computeIfAbsent(batch.id(), this::nextFile));
            saved.add(batch.id());
        }
    }

    private Path nextFile(String id) {
        return directory.path().resolve(SpoolFiles.nameOf(++lastPlace, id));
    }

    void delete(Batch<K, V> batch) throws IOException {
        saved.remove(batch.id());
        Path file = files.remove(batch.id());
        if (file != null) {
            Files.deleteIfExists(file);
        }
    }

    void close() throws IOException {
        directory.close();
    }
}
