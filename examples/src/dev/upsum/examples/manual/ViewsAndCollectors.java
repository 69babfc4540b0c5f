package dev.upsum.examples.manual;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Distinct;
import dev.upsum.Fanout;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.UpsumCollectors;
import dev.upsum.View;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Queue;

/** The code of docs/views-and-collectors.md. */
final class ViewsAndCollectors {
    record Order(String city, String product, long customer, long cents, Instant time) {}

    record Pair(String city, String product) {}

    private ViewsAndCollectors() {}

    static void views(Order order, Queue<Order> detailLog) {
        Aggregator<String> byCity = Aggregator.builder().build();
        Aggregator<Pair> byPair = Aggregator.builder().build();
        TimeSeriesAggregator<String> buyersByDay =
                Aggregator.builder().distinct(Distinct.longIds()).buildTimeSeries(TimeBuckets.days(ZoneOffset.UTC));

        Fanout<Order> orders = Fanout.<Order>builder()
                .view(View.count(byCity, Order::city))
                .view(View.ofLong(byPair, o -> new Pair(o.city(), o.product()), Order::cents)
                        .where(o -> o.cents() > 0))
                .view(View.count(buyersByDay, Order::product)
                        .withId(Order::customer)
                        .at(Order::time))
                .also(detailLog::add)
                .build();
        orders.accept(order);
    }

    static List<Object> collectors(List<Order> orders) {
        AggregatorBuilder settings = Aggregator.builder().quantiles();
        Summary all =
                orders.parallelStream().collect(UpsumCollectors.summarizing(settings, (to, o) -> to.offer(o.cents())));
        Snapshot<String, Summary> byCity = orders.parallelStream()
                .collect(UpsumCollectors.grouping(settings, (to, o) -> to.offer(o.city(), o.cents())));
        Snapshot<String, String> productsByCity = orders.parallelStream()
                .collect(UpsumCollectors.grouping(Aggregates.joining(",", 1_000), Order::city, Order::product));
        return List.of(all, byCity, productsByCity);
    }
}
