package dev.upsum.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.Aggregator;
import dev.upsum.ChildJvm;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Whatever is thrown at a refresh, a later one publishes the truth. */
@Timeout(30)
class RefreshThreadTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private final Aggregator<String> orders = Aggregator.builder().build();
    private final AtomicBoolean failOnce = new AtomicBoolean();

    @Test
    void itSurvivesAnErrorWhileItLogs() throws InterruptedException {
        CountDownLatch logged = new CountDownLatch(1);
        Logger logger = Logger.getLogger(TopKeyMetrics.class.getName());
        logger.setFilter(entry -> {
            logged.countDown();
            throw new OutOfMemoryError("planted by the test");
        });
        try (TopKeyMetrics top = failingOnDemand()) {
            top.bindTo(registry);
            failOnce.set(true);
            logged.await();

            orders.offer("a", 1);
            awaitSum(registry, 1);
        } finally {
            logger.setFilter(null);
        }
    }

    @Test
    void itSurvivesAnErrorWhileItWithdrawsTheGauges() throws InterruptedException {
        CountDownLatch removals = new CountDownLatch(2);
        MeterRegistry faulty = new SimpleMeterRegistry() {
            @Override
            public Meter remove(Meter meter) {
                Meter removed = super.remove(meter);
                if (removals.getCount() > 0) {
                    removals.countDown();
                    if (removals.getCount() == 0) {
                        throw new StackOverflowError("planted by the test");
                    }
                }
                return removed;
            }
        };
        orders.offer("a", 1);
        try (TopKeyMetrics top = failingOnDemand()) {
            top.bindTo(faulty);
            failOnce.set(true);
            removals.await();

            orders.offer("a", 1);
            awaitSum(faulty, 2);
            top.refresh();
            assertThat(faulty.getMeters()).hasSize(5);
        }
    }

    @Test
    void anErrorHalfwayThroughAKeyLeavesNoFrozenGauge() {
        registry.config().onMeterAdded(meter -> {
            if (meter.getId().getName().equals("upsum.top.max") && failOnce.getAndSet(false)) {
                throw new OutOfMemoryError("planted by the test");
            }
        });
        TopKeyMetrics top = TopKeyMetrics.builder("orders", orders::snapshot).build();
        top.bindTo(registry);
        orders.offer("a", 1);
        failOnce.set(true);
        assertThatThrownBy(top::refresh).isInstanceOf(OutOfMemoryError.class);

        orders.offer("a", 1);
        top.refresh();

        assertThat(registry.get("upsum.top.sum").gauge().value()).isEqualTo(2);
        assertThat(registry.getMeters()).hasSize(5);
    }

    @Test
    void itOutlivesAnInterruptAndEndsAtCloseWithoutWaitingOutItsPeriod() throws InterruptedException {
        ThreadGroup group = new ThreadGroup("binder");
        TopKeyMetrics top = TopKeyMetrics.builder("orders", orders::snapshot)
                .refreshEvery(Duration.ofDays(365_000))
                .build();
        Thread binder = new Thread(group, () -> top.bindTo(registry));
        binder.start();
        binder.join();
        Thread[] threads = new Thread[1];
        group.enumerate(threads);

        threads[0].interrupt();
        while (threads[0].isInterrupted() || threads[0].getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(5);
        }
        top.close();

        threads[0].join();
    }

    @Test
    void itSurvivesAFullHeap() throws Exception {
        assertThat(ChildJvm.run(32, FullHeap.class)).isEqualTo("the gauges moved again");
    }

    /** Fills the heap for a second, lets go, and ends once a later event is published. */
    static final class FullHeap {

        private FullHeap() {}

        public static void main(String[] args) throws InterruptedException {
            MeterRegistry registry = new SimpleMeterRegistry();
            Aggregator<String> orders = Aggregator.builder().build();
            TopKeyMetrics.builder("orders", orders::snapshot)
                    .refreshEvery(Duration.ofMillis(20))
                    .build()
                    .bindTo(registry);
            orders.offer("a", 1);
            awaitSum(registry, 1);
            ChildJvm.fillHeapFor(1_000);

            orders.offer("a", 1);
            awaitSum(registry, 2);
            System.out.println("the gauges moved again");
        }
    }

    private TopKeyMetrics failingOnDemand() {
        return TopKeyMetrics.builder("orders", () -> {
                    if (failOnce.getAndSet(false)) {
                        throw new OutOfMemoryError("planted by the test");
                    }
                    return orders.snapshot();
                })
                .refreshEvery(Duration.ofMillis(10))
                .build();
    }

    private static void awaitSum(MeterRegistry registry, double expected) throws InterruptedException {
        while (true) {
            Gauge sum = registry.find("upsum.top.sum").gauge();
            if (sum != null && sum.value() == expected) {
                return;
            }
            Thread.sleep(5);
        }
    }
}
