package dev.upsum.benchmarks.offers;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;
import org.openjdk.jmh.infra.ThreadParams;

/**
 * Offers from JMH's threads, which should be no more than the cores: {@link CrowdBenchmark} is for more. One operation is
 * one event, so ops/us is millions of events a second.
 */
@State(Scope.Thread)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-Xmn256m", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 6, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(Events.BATCH)
public class OfferBenchmark {
    private Scene.Writer writer;

    @Setup
    public void join(Scene scene, ThreadParams thread) {
        writer = scene.writer(thread.getThreadIndex(), thread.getThreadCount());
    }

    @Benchmark
    public double offer() {
        return writer.offerBatch();
    }

    @TearDown
    public void check(Scene scene) throws InterruptedException, ExecutionException {
        if (scene.inputs.finish()) {
            scene.checkNothingWasLost();
        }
    }
}
