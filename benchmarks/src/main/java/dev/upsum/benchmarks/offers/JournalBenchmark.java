package dev.upsum.benchmarks.offers;

import dev.upsum.fixtures.Trees;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.ThreadParams;
import org.rocksdb.RocksDBException;

/** Durable offers on 10,000 record keys. */
@State(Scope.Benchmark)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-Xmn256m", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 4, time = 1)
@Measurement(iterations = 4, time = 1)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
public class JournalBenchmark {
    @Param
    public Ledger.Kind kind;

    private final Events events = Events.drawnFrom(Workload.RECORDS);
    private final LongAdder offered = new LongAdder();
    private Path directory;
    private Ledger ledger;

    @State(Scope.Thread)
    public static class Writer {
        private int next;

        @Setup
        public void start(JournalBenchmark benchmark, ThreadParams thread) {
            next = benchmark.events.keys.length / thread.getThreadCount() * thread.getThreadIndex();
        }

        /** Returns where the next so many events start. */
        int take(int count, Events events) {
            int from = next + count > events.keys.length ? 0 : next;
            next = from + count;
            return from;
        }
    }

    @Setup
    public void open() throws IOException, RocksDBException {
        directory = Scratch.create();
        ledger = kind.open(directory);
    }

    @TearDown
    public void checkNothingWasLost() throws IOException, RocksDBException {
        new Tally(0, ledger.closeAndAddUp()).mustEqual(new Tally(0, offered.doubleValue()));
        Trees.delete(directory);
    }

    @Benchmark
    @OperationsPerInvocation(Events.BATCH)
    public void offer(Writer writer) throws RocksDBException {
        Ledger target = ledger;
        int[] keys = events.keys;
        int[] values = events.values;
        long sum = 0;
        int from = writer.take(Events.BATCH, events);
        for (int i = from; i < from + Events.BATCH; i++) {
            target.offer(keys[i], values[i]);
            sum += values[i];
        }
        offered.add(sum);
    }

    @Benchmark
    public void offerAndSync(Writer writer) throws RocksDBException {
        int i = writer.take(1, events);
        ledger.offerAndSync(events.keys[i], events.values[i]);
        offered.add(events.values[i]);
    }
}
