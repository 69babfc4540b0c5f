package dev.upsum.store;

import static dev.upsum.store.Usage.HOURS;
import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.TOKENS;
import static dev.upsum.store.Usage.hour;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.Call;
import dev.upsum.CustomAggregator;
import dev.upsum.CustomTimeSeries;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.MeasureSet;
import dev.upsum.Snapshot;
import dev.upsum.TimeBuckets;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.store.Usage.Account;
import dev.upsum.store.Usage.Plan;
import java.math.BigDecimal;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Selections give what filtering and grouping the events would. */
interface SelectionConformance {
    record Event(Account key, Instant bucket, Call call) {}

    record Tenant(String tenant) {}

    record PlanAndHour(Instant bucket, Plan plan) {}

    Backend backend();

    private Store<Bucket<Account>, Totals> openHourly(Drainable<Bucket<Account>, Totals> series) {
        return backend().open("hourly", KeyCodec.bucketed(KEYS), series);
    }

    private static CustomTimeSeries<Account, Long, Totals> hourlyTokens() {
        return Aggregator.builder().buildTimeSeries(HOURS, Aggregates.allOf(TOKENS));
    }

    @ParameterizedTest
    @EnumSource(names = {"FLAT", "EXACT", "COMMUTATIVE"})
    default void everyQuestionAgreesWithTheEvents(MeasureSet measures) {
        CustomTimeSeries<Account, Call, Totals> series =
                Aggregator.builder().buildTimeSeries(HOURS, measures.aggregate());
        Store<Bucket<Account>, Totals> store = openHourly(series);
        Random random = new Random(2);
        List<String> tenants = Arrays.asList("a", "b", "c\0", "d\0", null);
        List<Plan> plans = Arrays.asList(Plan.FREE, Plan.PAID, null);
        List<Event> events = new ArrayList<>();
        for (int i = 1; i <= 600; i++) {
            Account key = new Account(tenants.get(random.nextInt(5)), plans.get(random.nextInt(3)), random.nextInt(2));
            Event event = new Event(key, hour(random.nextInt(5)), Call.random(random));
            events.add(event);
            series.offer(key, event.call, event.bucket.plusSeconds(random.nextInt(3_600)));
            if (i % 300 == 0) {
                store.write(Batch.of(series.drain()));
            }
        }
        Selection<Bucket<Account>, Totals> all = store.select();

        Map<Selection<Bucket<Account>, Totals>, Predicate<Event>> cases = Map.of(
                all,
                event -> true,
                all.where("tenant", "c\0").where("shard", 1),
                event -> "c\0".equals(event.key.tenant()) && event.key.shard() == 1,
                all.where("plan", Plan.PAID).between(hour(1), Instant.MAX).between(Instant.MIN, hour(3)),
                event -> event.key.plan() == Plan.PAID
                        && List.of(hour(1), hour(2)).contains(event.bucket),
                all.where("tenant", null).where("bucket", hour(4)),
                event -> event.key.tenant() == null && event.bucket.equals(hour(4)),
                all.where("tenant", "a").where("tenant", "b"),
                event -> false);
        cases.forEach((selection, test) -> {
            List<Event> chosen = events.stream().filter(test).toList();
            Map<Bucket<Account>, Totals> streamed = new HashMap<>();
            selection.forEach(
                    (key, totals) -> assertThat(streamed.put(key, totals)).isNull());

            measures.assertHolds(
                    selection.total(), chosen.stream().map(Event::call).toList());
            assertGroups(measures, streamed, chosen, event -> new Bucket<>(event.key, event.bucket));
            assertThat(selection.snapshot().asMap()).isEqualTo(streamed);
            assertGroups(measures, selection.series(), chosen, Event::bucket);
            assertGroups(
                    measures, selection.groupBy(Tenant.class).asMap(), chosen, event -> new Tenant(event.key.tenant()));
            assertGroups(
                    measures,
                    selection.groupBy(PlanAndHour.class).asMap(),
                    chosen,
                    event -> new PlanAndHour(event.bucket, event.key.plan()));
        });
    }

    private static <G> void assertGroups(
            MeasureSet measures, Map<G, Totals> found, List<Event> events, Function<Event, G> group) {
        Map<G, List<Event>> expected = events.stream().collect(groupingBy(group));
        assertThat(found.keySet()).isEqualTo(expected.keySet());
        expected.forEach((key, own) -> measures.assertHolds(
                found.get(key), own.stream().map(Event::call).toList()));
    }

    @Test
    default void measuresWithNoEventsAreEmptyInGroups() {
        CustomAggregator<Account, Long, Totals> usage = Aggregator.builder()
                .buildCustom(Aggregates.allOf(
                        Measure.<Long>maxLong("peak", n -> n).where(n -> n > 1),
                        Measure.<Long>sumDecimal("cost", 3, BigDecimal::valueOf).where(n -> n > 1),
                        Measure.<Long>summary("millis", Aggregator.builder(), n -> n)
                                .where(n -> n > 1)));
        Store<Account, Totals> store = backend().open("usage", KEYS, usage);
        usage.offer(Account.of("without"), 1L);
        usage.offer(Account.of("with"), 2L);
        Snapshot<Account, Totals> offered = usage.drain();
        store.write(Batch.of(offered));

        assertThat(store.select().groupBy(Tenant.class)).isEqualTo(offered.rollUp(key -> new Tenant(key.tenant())));
    }

    @Test
    default void statesWhoseOrderMattersMergeOldestFirst() {
        CustomTimeSeries<Account, String, List<String>> series =
                Aggregator.builder().buildTimeSeries(HOURS, Aggregates.list(9, MeasureSet.STRINGS));
        Store<Bucket<Account>, List<String>> store = backend().open("trails", KeyCodec.bucketed(KEYS), series);
        for (int hour : new int[] {2, 0, 3, 1}) {
            series.offer(Account.of("tenant" + (9 - hour)), "at " + hour, hour(hour));
            store.write(Batch.of(series.drain()));
        }

        assertThat(store.select().total()).containsExactly("at 0", "at 1", "at 2", "at 3");
    }

    @Test
    default void oddTextIsFoundAndDeletedAlone() {
        CustomAggregator<Account, Long, Totals> usage = Usage.tokens();
        Store<Account, Totals> store = backend().open("usage", KEYS, usage);
        for (String text : Usage.ODD_TEXT) {
            usage.offer(new Account(text, Plan.FREE, 0), 1L);
            usage.offer(new Account(text, Plan.PAID, 0), 2L);
        }
        store.write(Batch.of(usage.drain()));

        assertThat(store.select().where("plan", "PAID").total().count()).isEqualTo(Usage.ODD_TEXT.size());
        assertThat(store.select().where("tenant", null).total().count()).isZero();
        for (String text : Usage.ODD_TEXT) {
            assertThat(store.select().where("tenant", text).delete()).as(text).isEqualTo(2);
        }
        assertThat(store.snapshot().size()).isZero();
    }

    @Test
    default void bucketsInAnyYearAreFound() {
        TimeBuckets seconds = TimeBuckets.of(Duration.ofSeconds(1));
        CustomTimeSeries<Account, Long, Totals> series =
                Aggregator.builder().buildTimeSeries(seconds, Aggregates.allOf(TOKENS));
        Store<Bucket<Account>, Totals> store = openHourly(series);
        List<Instant> times = Stream.of("-20000", "2030", "+20000", "+900000")
                .map(year -> Instant.parse(year + "-01-01T00:00:00Z"))
                .toList();
        times.forEach(time -> series.offer(Account.of("a"), 1L, time));
        store.write(Batch.of(series.drain()));

        assertThat(store.select().between(Instant.MIN, Instant.MAX).series().keySet())
                .containsExactlyElementsOf(times);
        assertThat(store.select().between(times.get(1), times.get(3)).series().keySet())
                .containsExactlyElementsOf(times.subList(1, 3));
        assertThat(store.select().series()).isUnmodifiable();
        assertThat(store.select().between(Instant.MIN, times.get(2)).delete()).isEqualTo(2);
    }

    @Test
    default void aSelectionKnowsItsBucketsAndNeverChanges() {
        CustomTimeSeries<Account, Long, Totals> series = hourlyTokens();
        Store<Bucket<Account>, Totals> store = openHourly(series);
        series.offer(Account.of("a"), 1L, hour(0));
        series.offer(Account.of("a"), 2L, hour(1));
        store.write(Batch.of(series.drain()));
        Selection<Bucket<Account>, Totals> tenant = store.select().where("tenant", "a");

        assertThat(tenant.between(hour(1), hour(2)).total().get(TOKENS)).isEqualTo(2);
        assertThat(tenant.between(hour(0), hour(1))
                        .between(hour(5), hour(6))
                        .total()
                        .count())
                .isZero();
        assertThat(TimeBuckets.days(ZoneId.of("Asia/Kolkata"))
                        .regroup(tenant.snapshot())
                        .asMap()
                        .values())
                .extracting(totals -> totals.get(TOKENS))
                .containsExactly(3L);
    }

    @Test
    default void mistakesAreRefusedAndDeleteNothing() {
        record Unknown(String region) {}
        record Mistyped(int shard) {}
        CustomTimeSeries<Account, Long, Totals> series = hourlyTokens();
        Store<Bucket<Account>, Totals> store = openHourly(series);
        series.offer(Account.of("a"), 1L, hour(0));
        store.write(Batch.of(series.drain()));
        Selection<Bucket<Account>, Totals> all = store.select();
        Selection<Account, Totals> untimed =
                backend().open("usage", KEYS, Usage.tokens()).select();

        Map<String, ThrowingCallable> badArguments = Map.of(
                "\"tokens\"", () -> all.where("tokens", 1L),
                "takes a java.lang.Long", () -> all.where("shard", "0"),
                "got null", () -> all.where("shard", null),
                "takes a java.lang.String", () -> all.where("tenant", Plan.FREE),
                "DayOfWeek", () -> all.where("plan", DayOfWeek.MONDAY),
                "[FREE, PAID]", () -> all.where("plan", "free"),
                "cuts a bucket", () -> all.between(hour(0), hour(1).plusNanos(1)),
                "swap them", () -> all.between(hour(1), hour(0)),
                "\"region\"", () -> all.groupBy(Unknown.class),
                "shard int", () -> all.groupBy(Mistyped.class));
        badArguments.forEach((words, call) ->
                assertThatIllegalArgumentException().isThrownBy(call).withMessageContaining(words));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> all.where("bucket", hour(0).plusSeconds(1)))
                .withMessageContaining("cuts a bucket");
        assertThatIllegalStateException().isThrownBy(all::delete).withMessageContaining("no condition");
        assertThatIllegalStateException().isThrownBy(untimed::series).withMessageContaining("no time buckets");
        assertThatIllegalStateException().isThrownBy(() -> untimed.between(hour(0), hour(1)));
        assertThat(all.total().count()).isOne();
    }
}
