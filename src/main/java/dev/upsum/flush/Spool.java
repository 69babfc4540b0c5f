package dev.upsum.flush;

import dev.upsum.SnapshotCodec;
import dev.upsum.internal.journal.LockedDirectory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A locked directory with one file for each undelivered batch, named {@code <place in line>_<batch id>.batch}. The
 * caller makes one call at a time.
 */
final class Spool<K, V> {
    private static final Pattern BATCH_FILE = Pattern.compile("(\\d{18})_([-0-9a-f]{36}_\\d{1,18})\\.batch");
    private static final Pattern UNFINISHED_SAVE = Pattern.compile("\\.upsum-[-0-9a-f]{36}\\.tmp");

    /** Null if it only has the batches in a journal's directory, which the journal has locked. */
    private final @Nullable LockedDirectory directory;

    private final SnapshotCodec<K, V> codec;
    private final Map<String, Path> files = new HashMap<>();
    private final Set<String> saved = new HashSet<>();
    private final Set<String> changed = new HashSet<>();
    private final List<Batch<K, V>> recovered = new ArrayList<>();

    private long lastPlace;

    private Spool(@Nullable LockedDirectory directory, SnapshotCodec<K, V> codec) {
        this.directory = directory;
        this.codec = codec;
    }

    static <K, V> Spool<K, V> open(Path directory, SnapshotCodec<K, V> codec) {
        try {
            LockedDirectory locked = LockedDirectory.tryLock(directory)
                    .orElseThrow(() -> new IllegalStateException("the spool " + directory
                            + " is in use by another flusher; give each flusher a directory of its own"));
            return new Spool<>(locked, codec).recoverOrClose(locked.path());
        } catch (IOException e) {
            throw new UncheckedIOException("cannot open the spool " + directory + ": " + e, e);
        }
    }

    /** The batches that a spool left where a journal now is, with those of the other spool, if there is one. Nothing is saved in it. */
    static <K, V> Spool<K, V> leftIn(Path journal, @Nullable Path other, SnapshotCodec<K, V> codec) {
        Spool<K, V> spool = other == null ? new Spool<>(null, codec) : open(other, codec);
        try {
            return spool.recoverOrClose(journal);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot look for spooled batches in " + journal + ": " + e, e);
        }
    }

    private Spool<K, V> recoverOrClose(Path from) throws IOException {
        try (Stream<Path> listing = Files.list(from)) {
            for (Path file : listing.sorted().toList()) {
                String name = file.getFileName().toString();
                Matcher batch = BATCH_FILE.matcher(name);
                if (batch.matches()) {
                    lastPlace = Long.parseLong(batch.group(1));
                    load(batch.group(2), file);
                } else if (UNFINISHED_SAVE.matcher(name).matches()) {
                    Files.delete(file);
                }
            }
            return this;
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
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
        return Objects.requireNonNull(directory)
                .path()
                .resolve(String.format(Locale.ROOT, "%018d_%s.batch", ++lastPlace, id));
    }

    void delete(Batch<K, V> batch) throws IOException {
        saved.remove(batch.id());
        changed.remove(batch.id());
        Path file = files.get(batch.id());
        if (file != null) {
            Files.deleteIfExists(file);
            files.remove(batch.id());
        }
    }

    void noteChanged(Batch<K, V> batch) {
        if (files.containsKey(batch.id())) {
            changed.add(batch.id());
        }
    }

    /** Leaves nothing in the files but what these batches hold. */
    void purge(List<Batch<K, V>> pending) throws IOException {
        Map<String, Path> undeleted = new HashMap<>(files);
        for (Batch<K, V> batch : pending) {
            Path file = undeleted.remove(batch.id());
            if (file != null && changed.contains(batch.id())) {
                // The file's time is the batch's age.
                FileTime savedAt = holds(batch) ? Files.getLastModifiedTime(file) : FileTime.from(Instant.now());
                codec.save(batch.snapshot(), file);
                Files.setLastModifiedTime(file, savedAt);
                saved.add(batch.id());
                changed.remove(batch.id());
            }
        }
        for (Map.Entry<String, Path> delivered : undeleted.entrySet()) {
            Files.deleteIfExists(delivered.getValue());
            files.remove(delivered.getKey());
        }
    }

    void close() throws IOException {
        if (directory != null) {
            directory.close();
        }
    }
}
