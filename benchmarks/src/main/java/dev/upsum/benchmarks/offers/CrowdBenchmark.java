package dev.upsum.benchmarks.offers;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/**
 * Offers from more threads than cores. JMH adds up each thread's rate over that thread's own time, which overstates the
 * total when threads wait long for a core. So here it only times windows, and the score is {@code eventsPerMicrosecond}.
 */
@State(Scope.Thread)
@BenchmarkMode(Mode.SingleShotTime)
@Fork(
        value = 1,
        jvmArgs = {"-Xms1g", "-Xmx1g", "-Xmn256m", "-XX:+UseG1GC", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 0)
@Measurement(iterations = 3)
@OutputTimeUnit(TimeUnit.MILLISECONDS)
public class CrowdBenchmark {
    @Param("8")
    public int threads;

    @Param("false")
    public boolean virtual;

    @Param("400")
    public long windowMillis;

    private Crowd crowd;
    private long windowStart;
    private long eventsBefore;

    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Rate {
        public double eventsPerMicrosecond;
    }

    @Setup
    public void start(Scene scene) throws InterruptedException {
        crowd = new Crowd(scene, threads, virtual);
        crowd.warmUp();
        eventsBefore = scene.inputs.eventsSoFar();
        windowStart = System.nanoTime();
    }

    /** A window starts where the last ended, and lasts a multiple of its length however late JMH calls again. */
    @Benchmark
    public void offer(Scene scene, Rate rate) throws InterruptedException {
        long window = TimeUnit.MILLISECONDS.toNanos(windowMillis);
        TimeUnit.NANOSECONDS.sleep(window - (System.nanoTime() - windowStart) % window);
        long events = scene.inputs.eventsSoFar();
        long now = System.nanoTime();
        rate.eventsPerMicrosecond = 1e3 * (double) (events - eventsBefore) / (double) (now - windowStart);
        eventsBefore = events;
        windowStart = now;
    }

    @TearDown
    public void check(Scene scene) throws InterruptedException, ExecutionException {
        crowd.stop();
        scene.checkNothingWasLost();
    }
}
