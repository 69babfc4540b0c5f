package dev.upsum.benchmarks.offers;

import com.datadoghq.sketch.ddsketch.DDSketch;
import com.datadoghq.sketch.ddsketch.DDSketches;
import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Measure;
import dev.upsum.Snapshot;
import dev.upsum.TimeBuckets;
import java.math.BigDecimal;
import java.time.ZoneOffset;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import net.agkn.hll.HLL;

/** Several measures of each API call, by route: in Upsum, and as one hand-written object a key under its own lock. */
public final class Meters {
    /** Who keeps them. */
    public enum Kind {
        UPSUM,
        MAP
    }

    /** What is kept. */
    public enum Row {
        /** Four sums of longs. */
        SUMS,
        /** A count, two sums, a decimal, quantiles and distinct users, by the hour. */
        USAGE
    }

    record ApiCall(long input, long output, long cached, long millis, BigDecimal cost, long user) {}

    /** Its tallies are of the calls' input. */
    interface Meter {
        void offer(Route route, ApiCall call);

        /** Takes everything held. */
        Tally drain();
    }

    private static final Measure<ApiCall, Long> INPUT = Measure.sumLong("input", ApiCall::input);
    private static final Measure<ApiCall, Long> OUTPUT = Measure.sumLong("output", ApiCall::output);

    private Meters() {}

    static Meter create(Kind kind, Row row) {
        return switch (row) {
            case SUMS -> kind == Kind.UPSUM ? new UpsumSums() : new MapSums();
            case USAGE -> kind == Kind.UPSUM ? new UpsumUsage() : new MapUsage();
        };
    }

    /** It visits each row, as a sink would. */
    private static Tally tally(Snapshot<?, dev.upsum.Totals> drained) {
        Tally all = Tally.NOTHING;
        for (dev.upsum.Totals row : drained.asMap().values()) {
            all = all.plus(new Tally(row.count(), (double) row.get(INPUT)));
        }
        return all;
    }

    private static final class UpsumSums implements Meter {
        private final CustomAggregator<Route, ApiCall, dev.upsum.Totals> byRoute = Aggregator.builder()
                .buildCustom(Aggregates.allOf(
                        INPUT,
                        OUTPUT,
                        Measure.sumLong("cached", ApiCall::cached),
                        Measure.sumLong("millis", ApiCall::millis)));

        @Override
        public void offer(Route route, ApiCall call) {
            byRoute.offer(route, call);
        }

        @Override
        public Tally drain() {
            return tally(byRoute.drain());
        }
    }

    private static final class UpsumUsage implements Meter {
        private final CustomTimeSeries<Route, ApiCall, dev.upsum.Totals> hourly = Aggregator.builder()
                .buildTimeSeries(
                        TimeBuckets.hours(ZoneOffset.UTC),
                        Aggregates.allOf(
                                INPUT,
                                OUTPUT,
                                Measure.sumDecimal("cost", 9, ApiCall::cost),
                                Measure.summary("millis", Aggregator.builder().quantiles(), ApiCall::millis),
                                Measure.distinctLong("users", ApiCall::user)));

        @Override
        public void offer(Route route, ApiCall call) {
            hourly.offer(route, call);
        }

        @Override
        public Tally drain() {
            return tally(hourly.drain());
        }
    }

    private static final class MapSums implements Meter {
        @SuppressWarnings("UnusedVariable") // Kept, as a service would.
        private static final class Sums {
            private long count;
            private long input;
            private long output;
            private long cached;
            private long millis;

            synchronized void add(ApiCall call) {
                count++;
                input += call.input;
                output += call.output;
                cached += call.cached;
                millis += call.millis;
            }
        }

        private final Map<Route, Sums> byRoute = new ConcurrentHashMap<>();

        @Override
        public void offer(Route route, ApiCall call) {
            Sums sums = byRoute.get(route);
            (sums != null ? sums : byRoute.computeIfAbsent(route, absent -> new Sums())).add(call);
        }

        /** Only for when no thread offers. */
        @Override
        public Tally drain() {
            return byRoute.values().stream()
                    .map(sums -> new Tally(sums.count, (double) sums.input))
                    .reduce(Tally.NOTHING, Tally::plus);
        }
    }

    private static final class MapUsage implements Meter {
        private static final Hasher64 MURMUR = Hashing.murmur3_128();
        private static final long HOUR_MILLIS = 3_600_000;

        private record InHour(long hour, String service, String endpoint) {}

        @SuppressWarnings("UnusedVariable") // Kept, as a service would.
        private static final class Usage {
            private final DDSketch millis = DDSketches.unboundedDense(0.01);
            private final HLL users = new HLL(11, 5);
            private long count;
            private long input;
            private long output;
            private BigDecimal cost = BigDecimal.ZERO;
            private boolean drained;

            synchronized boolean tryAdd(ApiCall call, long userHash) {
                if (!drained) {
                    count++;
                    input += call.input;
                    output += call.output;
                    cost = cost.add(call.cost);
                    millis.accept((double) call.millis);
                    users.addRaw(userHash);
                }
                return !drained;
            }

            synchronized Tally drain() {
                drained = true;
                return new Tally(count, (double) input);
            }
        }

        private final Map<InHour, Usage> hourly = new ConcurrentHashMap<>();

        @Override
        public void offer(Route route, ApiCall call) {
            InHour key = new InHour(System.currentTimeMillis() / HOUR_MILLIS, route.service(), route.endpoint());
            long userHash = MURMUR.hashLongToLong(call.user);
            Usage usage = hourly.get(key);
            while (usage == null || !usage.tryAdd(call, userHash)) {
                usage = hourly.computeIfAbsent(key, absent -> new Usage());
            }
        }

        @Override
        public Tally drain() {
            Tally all = Tally.NOTHING;
            for (Iterator<Usage> each = hourly.values().iterator(); each.hasNext(); ) {
                Usage usage = each.next();
                each.remove();
                all = all.plus(usage.drain());
            }
            return all;
        }
    }
}
