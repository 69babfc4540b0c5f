package dev.upsum;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import dev.upsum.internal.journal.Disk;
import dev.upsum.internal.journal.JournaledBatches;
import dev.upsum.internal.journal.LocalDisk;
import dev.upsum.internal.journal.Sizes;
import dev.upsum.postgres.PostgresStore;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** One life of the program that {@link KilledJournalTest} kills. It prints a line when the moment for that has come. */
final class KilledService {
    static final int WRITERS = 3;
    static final int KEYS = 61;
    static final SnapshotCodec<Account, Summary> CODEC = SnapshotCodec.of(KeyCodec.ofRecord(Account.class));

    /** A checkpoint every few thousand events, in many slices. */
    private static final Sizes SMALL = new Sizes(1024, 64 << 10, 1, 1000, 32);

    record Account(int life, int number) {}

    record Event(Account key, long value) {}

    enum Moment {
        /** Once the writers have started, with the journal as users open it. */
        OFFER,
        CHECKPOINT,
        RECOVERY,
        DRAIN,
        SEND,
        /** As {@link #OFFER}, with a planted fault: the log stays in the process until it is synced. */
        BUFFERED_OFFER
    }

    private final int life;
    private final Moment moment;
    private final AtomicInteger countdown;
    private final Aggregator<Account> totals = Aggregator.builder().build();
    private volatile Moment diskCallsAre = Moment.RECOVERY;

    private KilledService(int life, Moment moment, int countdown) {
        this.life = life;
        this.moment = moment;
        this.countdown = new AtomicInteger(countdown);
    }

    /** The events of one call: an offer has one, a merge three and a batch five. All writers share the keys. */
    static List<Event> call(int life, int writer, long number) {
        SplittableRandom random = new SplittableRandom((long) life << 44 | (long) writer << 40 | number);
        return Stream.generate(() -> new Event(new Account(life, random.nextInt(KEYS)), random.nextLong(1, 1_000_000)))
                .limit(number % 128 == 64 ? 3 : number % 16 == 15 ? 5 : 1)
                .toList();
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    public static void main(String[] arguments) throws IOException {
        ProcessHandle.current()
                .parent()
                .orElseThrow()
                .onExit()
                .thenRun(() -> Runtime.getRuntime().halt(1));
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        KilledService service = new KilledService(
                Integer.parseInt(arguments[0]), Moment.valueOf(arguments[1]), Integer.parseInt(arguments[2]));
        service.open(Path.of(arguments[3]));
        if (!arguments[5].isEmpty()) {
            service.flushTo(arguments[5]);
        }
        service.write(Path.of(arguments[4]));
    }

    /** The thread that reaches the moment stays in it, and the others go on. */
    private void pass(Moment now) {
        if (now == moment && countdown.getAndDecrement() == 0) {
            System.out.println("now");
            while (true) {
                LockSupport.park();
            }
        }
    }

    private void open(Path directory) throws IOException {
        if (moment == Moment.OFFER) {
            Journal.open(totals, directory, CODEC);
            return;
        }
        Disk disk = watched(Disk.class, new LocalDisk(Files.createDirectories(directory)));
        JournaledBatches.register(totals, Journaled.open(totals, CODEC, disk, SMALL), directory, CODEC);
        while (moment == Moment.RECOVERY) {
            pass(moment);
        }
        diskCallsAre = Moment.CHECKPOINT;
    }

    private <T> T watched(Class<T> type, T real) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
                    if (type == Disk.Output.class
                            || List.of("rename", "delete", "syncNames", "list").contains(method.getName())) {
                        pass(diskCallsAre);
                    }
                    try {
                        Object result = method.invoke(real, arguments);
                        if (result instanceof Disk.Mapping file && moment == Moment.BUFFERED_OFFER) {
                            return new Buffered(
                                    file, ByteBuffer.allocate(file.bytes().capacity()));
                        }
                        return result instanceof Disk.Output file ? watched(Disk.Output.class, file) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                }));
    }

    private record Buffered(Disk.Mapping file, ByteBuffer bytes) implements Disk.Mapping {
        @Override
        public void sync(int from, int to) throws IOException {
            file.bytes().put(from, bytes, from, to - from);
            file.sync(from, to);
        }
    }

    static PostgresStore<Account> store(String url, Aggregator<Account> totals) {
        return PostgresStore.builder(ThrowawayPostgres.dataSource(url), "totals", KeyCodec.ofRecord(Account.class))
                .createTable()
                .open(totals);
    }

    private void flushTo(String url) {
        Sink<Account, Summary> sink = batch -> {
            pass(Moment.SEND);
            // Opened here, as the database may be down at the start.
            store(url, totals).write(batch);
            pass(Moment.SEND);
        };
        Flusher.builder(new WatchedDrains(), sink)
                .every(Duration.ofMillis(5))
                .backoff(Duration.ofMillis(5), Duration.ofMillis(20))
                .start();
    }

    private final class WatchedDrains implements Drainable<Account, Summary> {
        @Override
        public Snapshot<Account, Summary> snapshot() {
            return totals.snapshot();
        }

        @Override
        public Snapshot<Account, Summary> drain() {
            Snapshot<Account, Summary> drained = totals.drain();
            if (drained.size() > 0) {
                pass(Moment.DRAIN);
            }
            return drained;
        }

        @Override
        public void merge(Snapshot<Account, Summary> partial) {
            totals.merge(partial);
        }

        @Override
        public List<AnyAggregator<?, ?>> leaseTargets() {
            return totals.leaseTargets();
        }
    }

    /** Each writer counts its calls that have returned, in a mapped file that outlives the process. */
    private void write(Path report) throws IOException {
        ByteBuffer returned;
        try (FileChannel file = FileChannel.open(report, READ, WRITE)) {
            returned = file.map(FileChannel.MapMode.READ_WRITE, 0, file.size());
        }
        for (int i = 0; i < WRITERS; i++) {
            int writer = i;
            new Thread(() -> {
                        for (long number = 0; ; number++) {
                            make(call(life, writer, number));
                            VarHandle.fullFence();
                            returned.putLong(writer * Long.BYTES, number + 1);
                            VarHandle.fullFence();
                            if (number == 100
                                    && writer == 0
                                    && (moment == Moment.OFFER || moment == Moment.BUFFERED_OFFER)) {
                                System.out.println("now");
                            } else if (number % 500 == 0) {
                                // Leaves the flusher a core.
                                LockSupport.parkNanos(1_000_000);
                            }
                        }
                    })
                    .start();
        }
    }

    private void make(List<Event> events) {
        if (events.size() == 1) {
            totals.offer(events.get(0).key, events.get(0).value);
            return;
        }
        Aggregator<Account> target = events.size() == 3 ? Aggregator.builder().build() : totals;
        target.offerAll(
                events.stream().map(Event::key).toArray(Account[]::new),
                events.stream().mapToDouble(Event::value).toArray(),
                0,
                events.size());
        if (events.size() == 3) {
            totals.merge(target.snapshot());
        }
    }
}
