package dev.upsum.benchmarks.offers;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.upsum.Aggregator;
import dev.upsum.Journal;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.UInt64AddOperator;
import org.rocksdb.WriteOptions;

/** Sums by route that survive the process. */
public interface Ledger {
    enum Kind {
        JOURNAL,
        /** The same aggregator, which survives nothing. */
        NO_JOURNAL,
        ROCKSDB;

        Ledger open(Path directory) throws IOException, RocksDBException {
            return this == ROCKSDB ? new Rocks(directory) : new Upsum(this == JOURNAL ? directory : null);
        }
    }

    void offer(int key, int value) throws RocksDBException;

    /** Returns once the event would survive a power cut. */
    void offerAndSync(int key, int value) throws RocksDBException;

    /** Returns the sum of all values, as the files have it. */
    double closeAndAddUp() throws IOException, RocksDBException;

    final class Upsum implements Ledger {
        private static final SnapshotCodec<Route, Summary> CODEC = SnapshotCodec.of(KeyCodec.ofRecord(Route.class));

        final Aggregator<Route> totals = Aggregator.builder().build();
        final @Nullable Journal journal;
        private final @Nullable Path directory;

        Upsum(@Nullable Path directory) throws IOException {
            this.directory = directory;
            this.journal = directory == null ? null : Journal.open(totals, directory, CODEC);
        }

        @Override
        public void offer(int key, int value) {
            totals.offer(new Route(Keys.service(key), Keys.endpoint(key)), value);
        }

        @Override
        public void offerAndSync(int key, int value) {
            offer(key, value);
            journal.sync();
        }

        @Override
        public double closeAndAddUp() throws IOException {
            if (journal == null) {
                return totals.snapshot().total().sum();
            }
            journal.close();
            Upsum reopened = new Upsum(directory);
            reopened.journal.close();
            return reopened.totals.snapshot().total().sum();
        }
    }

    /** It has the easier job: one sum and no count or extremes, under keys that were encoded beforehand. */
    final class Rocks implements Ledger {
        private static final byte[][] KEYS = IntStream.range(0, Workload.RECORDS.keys)
                .mapToObj(key -> (Keys.service(key) + "\0" + Keys.endpoint(key)).getBytes(UTF_8))
                .toArray(byte[][]::new);

        private final RocksDB database;
        private final Options options;
        private final WriteOptions logged;
        private final WriteOptions synced;

        Rocks(Path directory) throws RocksDBException {
            RocksDB.loadLibrary();
            options = new Options()
                    .setCreateIfMissing(true)
                    .setMergeOperator(new UInt64AddOperator())
                    .setIncreaseParallelism(Runtime.getRuntime().availableProcessors())
                    .optimizeLevelStyleCompaction();
            logged = new WriteOptions();
            synced = new WriteOptions().setSync(true);
            database = RocksDB.open(options, directory.toString());
        }

        private static ByteBuffer number(byte[] bytes) {
            return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        }

        @Override
        public void offer(int key, int value) throws RocksDBException {
            database.merge(
                    logged,
                    KEYS[key],
                    number(new byte[Long.BYTES]).putLong(value).array());
        }

        @Override
        public void offerAndSync(int key, int value) throws RocksDBException {
            database.merge(
                    synced,
                    KEYS[key],
                    number(new byte[Long.BYTES]).putLong(value).array());
        }

        @Override
        public double closeAndAddUp() throws RocksDBException {
            try (options;
                    logged;
                    synced;
                    database) {
                double sum = 0;
                for (byte[] key : KEYS) {
                    byte[] stored = database.get(key);
                    sum += stored == null ? 0 : (double) number(stored).getLong();
                }
                return sum;
            }
        }
    }
}
