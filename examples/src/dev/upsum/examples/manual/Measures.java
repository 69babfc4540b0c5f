package dev.upsum.examples.manual;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Measure;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;

/** The code of docs/measures.md. */
final class Measures {
    private Measures() {}

    record Call(String user, long tokens, BigDecimal cost, double millis, boolean failed, Instant time) {}

    static List<Object> metering(Call call, Instant from, Instant to) {
        Measure<Call, Long> errors = Measure.countIf("errors", Call::failed);
        Measure<Call, Long> tokens = Measure.sumLong("tokens", Call::tokens);
        Measure<Call, BigDecimal> cost = Measure.sumDecimal("cost", 9, Call::cost);
        Measure<Call, Summary> millis =
                Measure.summary("millis", Aggregator.builder().quantiles(), Call::millis);
        Measure<Call, Long> users = Measure.distinctText("users", Call::user);
        Aggregate<Call, ?, Totals> usage = Aggregates.allOf(errors, tokens, cost, millis, users);

        CustomTimeSeries<String, Call, Totals> hourly =
                Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC), usage);
        hourly.offer("acme", call, call.time()); // from any thread

        Totals month = hourly.get("acme", from, to);
        double p99 = month.get(millis).quantile(0.99);

        BigDecimal due = month.get(cost).setScale(2, RoundingMode.HALF_UP);
        return List.of(p99, due);
    }

    static List<Measure<Call, Long>> filters() {
        Measure<Call, Long> wasted = Measure.sumLong("wasted", Call::tokens).where(Call::failed);
        Measure<Call, Long> blocks =
                Measure.sumLong("blocks", (Call call) -> call.tokens() / 512).where(Call::failed);
        return List.of(wasted, blocks);
    }

    static Aggregate<Call, ?, Totals> withoutUsers(Measure<Call, Long> tokens, Measure<Call, BigDecimal> cost) {
        Aggregate<Call, ?, Totals> usage = Aggregates.allOf(tokens, cost, Measure.dropped("users"));
        return usage;
    }
}
