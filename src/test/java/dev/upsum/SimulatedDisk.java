package dev.upsum;

import dev.upsum.internal.journal.Disk;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A directory in memory that knows what has been synced, and so what a kill or a power cut would leave of it. */
final class SimulatedDisk implements Disk {
    /** Far smaller than a real one, so that records tear. */
    private static final int SECTOR = 16;

    /** What the system writes back, or gives up on, as a whole. */
    private static final int PAGE = Journaled.TINY.cellBytes();

    /** Hears of each call that writes, before it has any effect. */
    interface Hook {
        void before(String call, String name) throws IOException;
    }

    volatile Hook hook = (call, name) -> {};
    volatile long capacity = Long.MAX_VALUE;

    /** A planted fault: syncs of this kind of call do nothing. */
    volatile String ignoredCall = "";

    final AtomicInteger openInputs = new AtomicInteger();

    private final Map<String, File> names = new TreeMap<>();
    private final Map<String, File> syncedNames = new TreeMap<>();
    private final List<Consumer<Map<String, File>>> unsyncedNaming = new ArrayList<>();
    private boolean ranOutOfRoom;

    private static final class File {
        byte[] bytes = {};
        byte[] synced = {};

        /** Pages that the system gave up on when a sync failed. It writes one again only if it changes. */
        final Map<Integer, byte[]> dropped = new HashMap<>();

        static File of(byte[] bytes) {
            File file = new File();
            file.bytes = bytes.clone();
            file.synced = bytes.clone();
            return file;
        }

        void sync(int from, int to) {
            synced = Arrays.copyOf(synced, bytes.length);
            for (int at = from - from % PAGE; from < to && at < Math.min(to, bytes.length); at += PAGE) {
                if (dropped.isEmpty() || !Arrays.equals(page(bytes, at), dropped.get(at))) {
                    int start = Math.max(from, at);
                    System.arraycopy(
                            bytes, start, synced, start, Math.min(Math.min(to, bytes.length), at + PAGE) - start);
                    dropped.remove(at);
                }
            }
        }

        private static byte[] page(byte[] of, int at) {
            return at < of.length ? Arrays.copyOfRange(of, at, at + PAGE) : new byte[PAGE];
        }

        void dropUnsynced() {
            for (int at = 0; at < bytes.length; at += PAGE) {
                if (!Arrays.equals(page(bytes, at), page(synced, at))) {
                    dropped.put(at, page(bytes, at));
                }
            }
        }

        byte[] afterPowerCut(Random random) {
            byte[] left = Arrays.copyOf(synced, random.nextBoolean() ? synced.length : bytes.length);
            double written = random.nextInt(3) / 2.0 + random.nextDouble() / 4;
            for (int at = 0; at < Math.min(left.length, bytes.length); at += SECTOR) {
                if (random.nextDouble() < written - 0.1) {
                    System.arraycopy(bytes, at, left, at, Math.min(SECTOR, Math.min(left.length, bytes.length) - at));
                }
            }
            return left;
        }
    }

    static SimulatedDisk of(Map<String, byte[]> files) {
        SimulatedDisk disk = new SimulatedDisk();
        files.forEach((name, bytes) -> disk.names.put(name, File.of(bytes)));
        disk.syncedNames.putAll(disk.names);
        return disk;
    }

    /** Copies. */
    synchronized Map<String, byte[]> files() {
        Map<String, byte[]> files = new TreeMap<>();
        names.forEach((name, file) -> files.put(name, file.bytes.clone()));
        return files;
    }

    SimulatedDisk afterKill() {
        return of(files());
    }

    /** Each unsynced sector, length and change of a name is there or not, whatever became of the others. */
    synchronized SimulatedDisk afterPowerCut(Random random) {
        Map<String, File> left = new TreeMap<>(syncedNames);
        unsyncedNaming.stream().filter(change -> random.nextBoolean()).forEach(change -> change.accept(left));
        Map<String, byte[]> files = new TreeMap<>();
        left.forEach((name, file) -> files.put(name, file.afterPowerCut(random)));
        return of(files);
    }

    synchronized long bytes() {
        return names.values().stream().mapToLong(file -> file.bytes.length).sum();
    }

    private synchronized File file(String name) throws NoSuchFileException {
        if (!names.containsKey(name)) {
            throw new NoSuchFileException(name);
        }
        return names.get(name);
    }

    private synchronized void name(Consumer<Map<String, File>> change) {
        change.accept(names);
        unsyncedNaming.add(change);
    }

    private synchronized void grow(File file, int more) throws IOException {
        ranOutOfRoom = bytes() + more > capacity;
        if (ranOutOfRoom) {
            throw new IOException("No space left on device");
        }
        file.bytes = Arrays.copyOf(file.bytes, file.bytes.length + more);
    }

    private void sync(String call, String name, File file, int from, int to) throws IOException {
        try {
            hook.before(call, name);
        } catch (IOException e) {
            file.dropUnsynced();
            throw e;
        }
        synchronized (this) {
            file.sync(from, ignoredCall.equals(call) ? from : to);
        }
    }

    @Override
    public String pathOf(String name) {
        return "disk/" + name;
    }

    @Override
    public synchronized List<String> list() {
        return List.copyOf(names.keySet());
    }

    @Override
    public long length(String name) throws IOException {
        return file(name).bytes.length;
    }

    @Override
    public Input open(String name) throws IOException {
        File file = file(name);
        openInputs.incrementAndGet();
        return new Input() {
            @Override
            public void read(long position, byte[] into, int length) throws IOException {
                if (position + length > file.bytes.length) {
                    throw new EOFException(name);
                }
                System.arraycopy(file.bytes, (int) position, into, 0, length);
            }

            @Override
            public void close() {
                openInputs.decrementAndGet();
            }
        };
    }

    private File add(String name) throws IOException {
        hook.before("create", name);
        File file = new File();
        name(all -> all.put(name, file));
        return file;
    }

    @Override
    public Output create(String name) throws IOException {
        File file = add(name);
        return new Output() {
            @Override
            public void write(byte[] bytes, int from, int length) throws IOException {
                hook.before("write", name);
                grow(file, length);
                System.arraycopy(bytes, from, file.bytes, file.bytes.length - length, length);
            }

            @Override
            public void sync() throws IOException {
                SimulatedDisk.this.sync("sync file", name, file, 0, Integer.MAX_VALUE);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public Mapping map(String name, int length) throws IOException {
        File file = add(name);
        grow(file, length);
        ByteBuffer memory = ByteBuffer.wrap(file.bytes);
        return new Mapping() {
            @Override
            public ByteBuffer bytes() {
                return memory;
            }

            @Override
            public void sync(int from, int to) throws IOException {
                SimulatedDisk.this.sync(name.startsWith("log") ? "sync log" : "sync mark", name, file, from, to);
            }
        };
    }

    @Override
    public void rename(String from, String to) throws IOException {
        hook.before("rename", from);
        File file = file(from);
        name(all -> {
            all.remove(from);
            all.put(to, file);
        });
    }

    @Override
    public void delete(String name) throws IOException {
        hook.before("delete", name);
        synchronized (this) {
            if (names.containsKey(name)) {
                names.get(name).bytes = new byte[0];
                name(all -> all.remove(name));
            }
        }
    }

    @Override
    public void syncNames() throws IOException {
        hook.before("sync names", "");
        synchronized (this) {
            if (!ignoredCall.equals("sync names")) {
                syncedNames.clear();
                syncedNames.putAll(names);
                unsyncedNaming.clear();
            }
        }
    }

    @Override
    public synchronized boolean isFull() {
        return ranOutOfRoom;
    }
}
