package dev.upsum.benchmarks;

import dev.upsum.Aggregator;
import dev.upsum.Fanout;
import dev.upsum.View;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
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

/** An order counted by city and summed by city and product: through a fan-out, and by hand. */
@State(Scope.Thread)
@Fork(2)
@Warmup(iterations = 4, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 6, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@OperationsPerInvocation(FanoutBenchmark.ORDERS)
public class FanoutBenchmark {
    static final int ORDERS = 1 << 18;

    private record Order(String city, String product, long cents) {}

    private record Pair(String city, String product) {}

    private final Aggregator<String> byCity = Aggregator.builder().build();
    private final Aggregator<Pair> byPair = Aggregator.builder().build();
    private final Fanout<Order> fanout = Fanout.<Order>builder()
            .view(View.count(byCity, Order::city))
            .view(View.ofLong(byPair, order -> new Pair(order.city(), order.product()), Order::cents))
            .build();
    private Order[] orders;
    private long offered;

    @Setup
    public void generate() {
        SplittableRandom random = new SplittableRandom(1);
        String[] names = IntStream.range(0, 100)
                .mapToObj(i -> Long.toHexString(random.nextLong()))
                .toArray(String[]::new);
        orders = Stream.generate(() -> new Order(
                        names[random.nextInt(100)], names[random.nextInt(100)], random.nextInt(1, 100_000_001)))
                .limit(ORDERS)
                .toArray(Order[]::new);
    }

    @Benchmark
    public void fanout() {
        for (Order order : orders) {
            fanout.accept(order);
        }
        offered += ORDERS;
    }

    @Benchmark
    public void byHand() {
        for (Order order : orders) {
            byCity.increment(order.city());
            byPair.offer(new Pair(order.city(), order.product()), order.cents());
        }
        offered += ORDERS;
    }

    @TearDown
    public void checkNothingWasLost() {
        long inCities = byCity.snapshot().total().count();
        long inPairs = byPair.snapshot().total().count();
        if (inCities != offered || inPairs != offered) {
            throw new IllegalStateException("offered " + offered + ", but found " + inCities + " and " + inPairs);
        }
    }
}
