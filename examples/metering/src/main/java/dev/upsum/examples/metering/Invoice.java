package dev.upsum.examples.metering;

import dev.upsum.Snapshot;
import dev.upsum.Totals;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/** A tenant's month. The lines are exact, and only what is due is rounded. */
record Invoice(Instant from, Instant to, List<Line> lines, BigDecimal due) {
    record Line(String model, long calls, long tokens, BigDecimal cost) {}

    static Invoice of(Instant from, Instant to, Snapshot<Meter.Key, Totals> used) {
        List<Line> lines = used.asMap().entrySet().stream()
                .map(row -> line(row.getKey().model(), row.getValue()))
                .sorted(Comparator.comparing(Line::model))
                .toList();
        return new Invoice(from, to, lines, used.total().get(Meter.COST).setScale(2, RoundingMode.HALF_UP));
    }

    private static Line line(String model, Totals used) {
        return new Line(model, used.count(), used.get(Meter.TOKENS), used.get(Meter.COST));
    }
}
