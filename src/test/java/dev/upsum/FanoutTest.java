package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class FanoutTest {
    private static final Instant NOON = Instant.parse("2024-05-01T12:00:00Z");
    private static final Order ORDER = new Order(1, "Oslo", "tea", 5, NOON);

    record Order(long id, String city, String product, long amount, Instant time) {}

    record Pair(String city, String product) {}

    private final Aggregator<String> byCity = Aggregator.builder().build();
    private final Aggregator<Pair> byPair = Aggregator.builder().build();
    private final List<Order> log = new ArrayList<>();

    @Test
    void eachViewGroupsAndFiltersInItsOwnWay() {
        LongAggregator byId = Aggregator.builder().buildForLongKeys();
        CustomAggregator<String, CharSequence, String> products =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 9));
        List<Order> orders =
                List.of(ORDER, new Order(2, "Oslo", "tea", 7, NOON), new Order(3, "Oslo", "jam", 11, NOON));

        orders.forEach(Fanout.<Order>builder()
                .view(View.count(byCity, Order::city))
                .view(View.of(byPair, o -> new Pair(o.city(), o.product()), Order::amount)
                        .where(o -> o.id() > 1))
                .view(View.of(byId, o -> o.id() % 2, o -> o.amount() / 2.0))
                .view(View.of(products, Order::city, Order::product))
                .also(log::add)
                .build());

        assertThat(byCity.get("Oslo").sumAsLong()).isEqualTo(3);
        assertThat(byPair.get(new Pair("Oslo", "tea")).sum()).isEqualTo(7);
        assertThat(byPair.get(new Pair("Oslo", "jam")).sum()).isEqualTo(11);
        assertThat(byId.get(0).sum()).isEqualTo(3.5);
        assertThat(byId.get(1).sum()).isEqualTo(8);
        assertThat(products.get("Oslo")).isEqualTo("tea,tea,jam");
        assertThat(log).isEqualTo(orders);
    }

    @Test
    void wholeNumbersStayExactWithAndWithoutAnId() {
        LongAggregator withIds =
                Aggregator.builder().distinct(Distinct.longIds()).buildForLongKeys();
        Fanout<Order> fanout = Fanout.<Order>builder()
                .view(View.ofLong(byCity, Order::city, Order::amount))
                .view(View.ofLong(withIds, o -> 0, Order::amount).withId(Order::id))
                .build();

        fanout.accept(new Order(1, "Oslo", "tea", 9007199254740993L, NOON));
        fanout.accept(new Order(2, "Oslo", "tea", 2, NOON));

        assertThat(byCity.get("Oslo").sumAsLong()).isEqualTo(9007199254740995L);
        assertThat(withIds.get(0).sumAsLong()).isEqualTo(9007199254740995L);
        assertThat(withIds.get(0).distinctCount()).isEqualTo(2);
    }

    @Test
    void eventTimePicksTheBucketAndOtherwiseTheClockDoes() {
        Instant earlier = NOON.minusSeconds(3600).plusNanos(7);
        AggregatorBuilder builder =
                Aggregator.builder().last().distinct(Distinct.textIds()).clock(InstantSource.fixed(NOON));
        TimeSeriesAggregator<String> byEventTime = builder.buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        TimeSeriesAggregator<String> byClock = builder.buildTimeSeries(TimeBuckets.of(Duration.ofMinutes(1)));
        Fanout<Order> fanout = Fanout.<Order>builder()
                .view(View.of(byEventTime, Order::city, Order::amount)
                        .withTextId(Order::product)
                        .at(Order::time))
                .view(View.count(byClock, Order::city))
                .build();

        fanout.accept(new Order(1, "Oslo", "tea", 5, earlier));
        fanout.accept(new Order(2, "Oslo", null, 6, earlier));

        Summary beforeNoon = byEventTime.get("Oslo", Instant.MIN, NOON);
        assertThat(beforeNoon.sum()).isEqualTo(11);
        assertThat(beforeNoon.distinctCount()).isEqualTo(1);
        assertThat(beforeNoon.lastTime()).isEqualTo(earlier);
        assertThat(byClock.get("Oslo", NOON, Instant.MAX).count()).isEqualTo(2);
    }

    static List<Arguments> faultyViews() {
        Aggregator<String> ints =
                Aggregator.builder().distinct(Distinct.intIds()).build();
        TimeSeriesAggregator<String> series = Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofDays(1)));
        CustomAggregator<String, CharSequence, String> custom =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 9));
        View<Order> counted = View.count(ints, Order::city);
        View<Order> timed = View.count(series, Order::city);
        return List.of(
                arguments(View.count(ints, (Order o) -> o.city().substring(9)), IndexOutOfBoundsException.class),
                arguments(counted.where(o -> o.city().charAt(9) == 'x'), IndexOutOfBoundsException.class),
                arguments(View.count(ints, (Order o) -> null), NullPointerException.class),
                arguments(View.of(ints, Order::city, o -> Double.NaN), IllegalArgumentException.class),
                arguments(
                        View.of(series, Order::city, o -> Double.POSITIVE_INFINITY)
                                .at(Order::time),
                        IllegalArgumentException.class),
                arguments(counted.withId(o -> 1L << 40), IllegalArgumentException.class),
                arguments(timed.at(o -> null), NullPointerException.class),
                arguments(timed.at(o -> Instant.MAX), IllegalArgumentException.class),
                arguments(View.of(custom, o -> null, Order::product), NullPointerException.class),
                arguments(View.of(custom, Order::city, o -> null), NullPointerException.class));
    }

    @ParameterizedTest
    @MethodSource("faultyViews")
    void anInvalidEventReachesNoViewAndNoLog(View<Order> faulty, Class<? extends Exception> thrown) {
        Fanout<Order> fanout = Fanout.<Order>builder()
                .view(View.count(byCity, Order::city))
                .view(faulty)
                .view(View.count(byCity, Order::product))
                .also(log::add)
                .build();

        assertThatThrownBy(() -> fanout.accept(ORDER)).isInstanceOf(thrown);

        assertThat(byCity.size()).isZero();
        assertThat(log).isEmpty();
    }

    @Test
    void aValueThatOneViewSkipsIsCountedThereAndReachesTheOthers() {
        Aggregator<String> skipping = Aggregator.builder().skipNonFinite().build();

        Fanout.<Order>builder()
                .view(View.of(skipping, Order::city, o -> Double.NaN))
                .view(View.count(byCity, Order::city))
                .build()
                .accept(ORDER);

        assertThat(skipping.stats().skipped()).isEqualTo(1);
        assertThat(skipping.size()).isZero();
        assertThat(byCity.get("Oslo").count()).isEqualTo(1);
    }

    @Test
    void filtersGuardLaterFiltersAndTheViewsFunctions() {
        Fanout.<Order>builder()
                .view(View.count(byCity, Order::city)
                        .where(o -> o.city() != null)
                        .where(o -> !o.city().isEmpty()))
                .also(log::add)
                .build()
                .accept(new Order(1, null, "tea", 5, NOON));

        assertThat(byCity.size()).isZero();
        assertThat(log).hasSize(1);
    }

    @Test
    void aLogThatThrowsKeepsTheEventFromEveryView() {
        Consumer<Order> full = order -> {
            throw new IllegalStateException("disk full");
        };
        Fanout<Order> fanout = Fanout.<Order>builder()
                .view(View.count(byCity, Order::city))
                .also(full)
                .build();

        assertThatIllegalStateException().isThrownBy(() -> fanout.accept(ORDER)).withMessage("disk full");

        assertThat(byCity.size()).isZero();
    }

    @Test
    void fullAggregatorsThrowAfterTheOtherViewsGotTheEvent() {
        LongAggregator oneKey = Aggregator.builder().maxKeys(1, WhenFull.REJECT).buildForLongKeys();
        CustomAggregator<String, CharSequence, String> oneValue =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 1));
        Fanout<Order> fanout = Fanout.<Order>builder()
                .view(View.count(oneKey, Order::id))
                .view(View.of(oneValue, Order::city, Order::product))
                .view(View.count(byCity, Order::city))
                .build();
        fanout.accept(ORDER);

        assertThatIllegalStateException()
                .isThrownBy(() -> fanout.accept(new Order(2, "Oslo", "jam", 5, NOON)))
                .withMessageContaining("maxKeys(1)")
                .satisfies(thrown -> assertThat(thrown.getSuppressed()).hasSize(1));

        assertThat(oneKey.size()).isEqualTo(1);
        assertThat(oneValue.get("Oslo")).isEqualTo("tea");
        assertThat(byCity.get("Oslo").count()).isEqualTo(2);
    }

    @Test
    void whatTheAggregatorCannotTakeIsRefusedWhenTheViewIsMade() {
        View<Order> plain = View.count(byCity, Order::city);
        CustomAggregator<String, CharSequence, String> joined =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 1));
        View<Order> custom = View.of(joined, Order::city, Order::product);

        assertThatIllegalStateException()
                .isThrownBy(() -> plain.withId(Order::id))
                .withMessageContaining("longIds");
        assertThatIllegalStateException()
                .isThrownBy(() -> plain.withTextId(Order::city))
                .withMessageContaining("textIds");
        assertThatIllegalStateException()
                .isThrownBy(() -> plain.at(Order::time))
                .withMessageContaining("buildTimeSeries");
        assertThatIllegalStateException()
                .isThrownBy(() -> custom.withId(Order::id))
                .withMessageContaining("custom");
        assertThatIllegalStateException().isThrownBy(Fanout.builder()::build).withMessageContaining("no view");
    }

    @Test
    void theMostViewsWorkAndOneMoreIsRefused() {
        View<Order> view = View.count(byCity, Order::city).where(o -> true);
        Fanout.Builder<Order> builder = Fanout.builder();
        IntStream.range(0, 256).forEach(i -> builder.view(view));

        builder.build().accept(ORDER);

        assertThat(byCity.get("Oslo").count()).isEqualTo(256);
        assertThatIllegalStateException().isThrownBy(() -> builder.view(view)).withMessageContaining("256");
    }

    @Test
    void threadsShareOneFanout() {
        LongAggregator byRemainder = Aggregator.builder().buildForLongKeys();
        Fanout<Integer> fanout = Fanout.<Integer>builder()
                .view(View.ofLong(byRemainder, i -> i % 2, Integer::longValue))
                .view(View.count(byCity, i -> "all"))
                .build();

        IntStream.range(0, 200_000).boxed().parallel().forEach(fanout);

        assertThat(byRemainder.get(1).sumAsLong()).isEqualTo(100_000L * 100_000);
        assertThat(byCity.get("all").count()).isEqualTo(200_000);
    }

    @Test
    @Tag("optimized")
    void anEventOnKnownKeysAllocatesNothing() {
        TimeSeriesAggregator<String> series =
                Aggregator.builder().distinct(Distinct.longIds()).buildTimeSeries(TimeBuckets.of(Duration.ofDays(1)));
        Fanout<Order> fanout = Fanout.<Order>builder()
                .view(View.of(byCity, Order::city, Order::amount).where(o -> o.id() > 0))
                .view(View.count(series, Order::city).withId(Order::id).at(Order::time))
                .build();
        assertThat(Allocations.onceWarm(100_000, () -> fanout.accept(ORDER))).isZero();
    }
}
