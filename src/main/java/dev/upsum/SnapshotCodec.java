package dev.upsum;

import static java.util.Objects.requireNonNull;

import dev.upsum.internal.codec.KeyHasher;
import dev.upsum.internal.io.AtomicFile;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.io.FrameReader;
import dev.upsum.internal.io.FrameWriter;
import dev.upsum.internal.snapshot.SnapshotRows;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns snapshots into bytes and back, overflow included. The bytes carry a version, lengths and checksums, and say
 * which keys and which statistics or aggregate they hold. Every later release reads them.
 *
 * <p>A read returns the whole snapshot or throws, and allocates only in proportion to the bytes that it was given.
 * Immutable and thread-safe.
 *
 * @param <K> the key
 * @param <V> the result for one key
 */
public final class SnapshotCodec<K, V> {
    /** What stored bytes say of themselves. The buckets are a label, or empty. */
    record Stored<V>(String buckets, StateForm.Reader<V> reader) {}

    final KeyCodec<K> keyCodec;
    final StateForm<V> stateForm;

    private final String keyShape;

    SnapshotCodec(KeyCodec<K> keyCodec, StateForm<V> stateForm) {
        this.keyCodec = keyCodec;
        this.keyShape = keyCodec.shape();
        this.stateForm = stateForm;
    }

    /** A codec for snapshots of summaries, whichever statistics they keep. */
    public static <K> SnapshotCodec<K, Summary> of(KeyCodec<K> keys) {
        return new SnapshotCodec<>(keys, new StateForm.Summaries());
    }

    /**
     * A codec for the snapshots of a {@link CustomAggregator} or a {@link CustomTimeSeries} of this aggregate. For {@link
     * Aggregates#allOf} it also reads those of fewer measures, or of the same in another order.
     *
     * @throws IllegalArgumentException if the aggregate has no {@link Aggregate#codec}
     */
    public static <K, R> SnapshotCodec<K, R> of(KeyCodec<K> keys, Aggregate<?, ?, R> aggregate) {
        return new SnapshotCodec<>(keys, StateForm.of(aggregate));
    }

    /**
     * The stored form in one array. For a large snapshot, {@link #save} and {@link #write} need less memory.
     *
     * @throws IllegalArgumentException if the snapshot is of another aggregate, or one key's state takes over 2 GB
     */
    public byte[] toBytes(Snapshot<K, V> snapshot) {
        return FrameWriter.toBytes(frames -> encode(snapshot, frames));
    }

    /**
     * The snapshot that is all of these bytes.
     *
     * @throws IllegalArgumentException if they are damaged, or hold other keys or another aggregate
     */
    public Snapshot<K, V> fromBytes(byte[] bytes) {
        return FrameReader.fromBytes(bytes, this::decode);
    }

    /**
     * Writes the stored form in pieces of about 64 KB. Neither flushes nor closes the stream.
     *
     * @throws IllegalArgumentException as {@link #toBytes} does
     */
    public void write(Snapshot<K, V> snapshot, OutputStream stream) throws IOException {
        FrameWriter.write(stream, frames -> encode(snapshot, frames));
    }

    /**
     * Reads one snapshot and not a byte more, and leaves the stream open.
     *
     * @throws IOException also if the bytes are damaged, end early, or hold other keys or another aggregate
     */
    public Snapshot<K, V> read(InputStream stream) throws IOException {
        try {
            return FrameReader.read(stream, this::decode);
        } catch (IllegalArgumentException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /**
     * Creates or replaces a file, atomically and durably: a crash at any moment leaves the old file or the new one, and
     * once this returns the new one is on disk. Where the directory cannot be synced, a power cut may still bring back the
     * old one. The directory must exist. A killed process can leave a file named
     * {@code .upsum-*.tmp} in it, which nothing reads.
     *
     * @throws IllegalArgumentException as {@link #toBytes} does
     */
    public void save(Snapshot<K, V> snapshot, Path path) throws IOException {
        requireNonNull(snapshot, "snapshot");
        AtomicFile.replace(path, stream -> write(snapshot, stream));
    }

    /**
     * The snapshot that is all of this file.
     *
     * @throws IOException also if the file is damaged, or holds other keys or another aggregate
     */
    public Snapshot<K, V> load(Path path) throws IOException {
        try (InputStream stream = Files.newInputStream(path)) {
            return FrameReader.readAll(stream, this::decode);
        } catch (IllegalArgumentException e) {
            throw new IOException("cannot load " + path + ": " + e.getMessage(), e);
        }
    }

    private void encode(Snapshot<K, V> snapshot, FrameWriter frames) throws IOException {
        StateType<V> type = snapshot.type;
        ByteOutput head = frames.nextItem();
        writeSettings(type, snapshot.buckets == null ? "" : snapshot.buckets, head);
        head.writeUnsigned(snapshot.size());
        stateForm.write(type, snapshot.rows.overflow(), head);
        for (int i = 0; i < snapshot.size(); i++) {
            ByteOutput entry = frames.nextItem();
            keyCodec.write(snapshot.rows.keys().get(i), entry);
            stateForm.write(type, snapshot.rows.states().get(i), entry);
        }
    }

    void writeSettings(StateType<V> type, String buckets, ByteOutput head) {
        stateForm.kind().write(head);
        head.writeString(keyShape);
        head.writeString(buckets);
        stateForm.writeSettings(type, head);
    }

    Stored<V> readSettings(ByteInput head) {
        stateForm.kind().expect(head);
        String storedShape = head.readString();
        if (!storedShape.equals(keyShape)) {
            throw new IllegalArgumentException("the snapshot's keys are " + storedShape + ", but this codec reads "
                    + keyShape + "; use the KeyCodec that wrote it");
        }
        return new Stored<>(head.readString(), stateForm.readSettings(head));
    }

    private Snapshot<K, V> decode(FrameReader frames) throws IOException {
        ByteInput head = frames.nextItem();
        Stored<V> stored = readSettings(head);
        String buckets = stored.buckets;
        StateForm.Reader<V> reader = stored.reader;
        int size = head.readAtMost(Integer.MAX_VALUE, "the number of keys");
        Row overflow = reader.states().apply(head);
        // These grow as entries arrive, since nothing vouches for the size yet.
        List<K> keys = new ArrayList<>();
        List<Row> states = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            ByteInput entry = frames.nextItem();
            K key = keyCodec.read(entry);
            Row state = reader.states().apply(entry);
            if (state.count() == 0) {
                throw ByteInput.damaged("the key " + key + " has no events");
            }
            keys.add(key);
            states.add(state);
        }
        requireDistinct(keys);
        return new Snapshot<>(
                reader.type(), new SnapshotRows<>(keys, states, overflow), buckets.isEmpty() ? null : buckets);
    }

    private void requireDistinct(List<K> keys) {
        KeyHasher<K> hasher = KeyHasher.random(keyCodec.form());
        long[] hashes = new long[keys.size()];
        for (int i = 0; i < hashes.length; i++) {
            hashes[i] = hasher.hash(keys.get(i));
        }
        // A loop of its own, so that the set's cache misses overlap.
        LongOpenHashSet seen = new LongOpenHashSet(hashes.length);
        for (int i = 0; i < hashes.length; i++) {
            if (!seen.add(hashes[i]) && keys.indexOf(keys.get(i)) < i) {
                throw ByteInput.damaged("the key " + keys.get(i) + " is there twice");
            }
        }
    }
}
