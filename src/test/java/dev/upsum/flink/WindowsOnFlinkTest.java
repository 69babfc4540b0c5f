package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple1;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowAssigner;
import org.apache.flink.streaming.api.windowing.windows.TimeWindow;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Every kind of window, before and after the shuffle, against a naive model. */
@Timeout(120)
class WindowsOnFlinkTest {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static final FlinkAggregate<Event, Summary> SUMMARY =
            FlinkAggregate.summarizing(Aggregator.builder().quantiles(), Event::value);

    private final List<Event> events = skewedAndOutOfOrder();

    private record Window(String key, long start, long end) {}

    @Test
    void tumblingWindowsHoldExactlyTheirEvents() throws Exception {
        assertWindows(TumblingEventTimeWindows.of(Duration.ofMillis(70)), sliding(70, 70));
    }

    @Test
    void slidingWindowsHoldExactlyTheirEventsWhenTheSlideDoesNotDivideTheSize() throws Exception {
        assertWindows(SlidingEventTimeWindows.of(Duration.ofMillis(100), Duration.ofMillis(30)), sliding(100, 30));
    }

    @Test
    void eventsBetweenSparseSlidingWindowsAreInNone() throws Exception {
        assertWindows(SlidingEventTimeWindows.of(Duration.ofMillis(20), Duration.ofMillis(50)), sliding(20, 50));
    }

    @Test
    void sessionsJoinAcrossTasks() throws Exception {
        assertWindows(EventTimeSessionWindows.withGap(Duration.ofMillis(11)), sessions(event -> 11));
    }

    @Test
    void sessionsMayTakeTheirGapFromTheEvent() throws Exception {
        assertWindows(
                EventTimeSessionWindows.<Event>withDynamicGap(event -> 1 + 2 * (event.value() % 9)),
                sessions(event -> 1 + 2 * (event.value() % 9)));
    }

    @Test
    void runningTotalsCatchUpWhileTheInputStandsStill() throws Exception {
        Feed feed = new Feed(events);
        feed.allow(1_000);
        StreamExecutionEnvironment job = Cluster.job(4);
        List<Tuple2<String, Summary>> rows = Cluster.collect(
                LocalGlobal.of("running", feed.in(job), Event::key).runningTotals(Duration.ofMillis(20), SUMMARY));

        JobID id = CLUSTER.start(job);
        while (!latestSums(rows).equals(sumsOf(events.subList(0, 1_000)))) {
            Thread.sleep(10);
        }
        feed.allow(events.size());
        CLUSTER.await(id);

        assertThat(latestSums(rows)).isEqualTo(sumsOf(events));
    }

    @Test
    void batchJobsGetTheSameWindowsAndTotals() throws Exception {
        StreamExecutionEnvironment job = Cluster.job(4, Map.of("execution.runtime-mode", "BATCH"));
        DataStream<Event> input = job.fromData(events)
                .rebalance()
                .map(event -> event)
                .assignTimestampsAndWatermarks(WatermarkStrategy.<Event>noWatermarks()
                        .withTimestampAssigner((event, previous) -> event.millis()));
        var windows = Cluster.collect(LocalGlobal.of("windows", input, Event::key)
                .inWindows(EventTimeSessionWindows.withGap(Duration.ofMillis(11)), SortedValues.ofEvents()));
        var totals = Cluster.collect(LocalGlobal.of("totals", input, Event::key).totals(SUMMARY));

        CLUSTER.run(job);

        assertValues(windows, sessions(event -> 11));
        assertThat(latestSums(totals)).isEqualTo(sumsOf(events));
    }

    @Test
    void wholeNumbersWithIdsStayExactThroughEveryEntryPoint() throws Exception {
        StreamExecutionEnvironment job = Cluster.job(2);
        DataStream<Event> input =
                new Feed(List.of(new Event("a", 1, 9007199254740993L, "x"), new Event("a", 2, 2, "y"))).in(job);
        FlinkAggregate<Event, Summary> withIds =
                FlinkAggregate.summarizing(Aggregator.builder().distinct(Distinct.textIds()), Event::value, Event::id);
        var tens = TumblingEventTimeWindows.of(Duration.ofMillis(10));
        var sessions = EventTimeSessionWindows.withGap(Duration.ofMillis(5));
        List<List<Long>> sums = List.of(
                Cluster.collect(withIds.inWindows(input.keyBy(Event::key), tens).map(row -> row.f3.sumAsLong())),
                Cluster.collect(LocalGlobal.of("tens", input, Event::key)
                        .inWindows(tens, withIds)
                        .map(row -> row.f3.sumAsLong())),
                Cluster.collect(LocalGlobal.of("sessions", input, Event::key)
                        .inWindows(sessions, withIds)
                        .map(row -> row.f3.sumAsLong())),
                Cluster.collect(LocalGlobal.of("totals", input, Event::key)
                        .totals(withIds)
                        .map(row -> row.f1.sumAsLong())),
                Cluster.collect(LocalGlobal.of("running", input, Event::key)
                        .runningTotals(Duration.ofHours(1), withIds)
                        .map(row -> row.f1.sumAsLong())));

        CLUSTER.run(job);

        assertThat(sums).allSatisfy(rows -> assertThat(rows).endsWith(9007199254740995L));
    }

    @Test
    void aKeyObjectThatTheJobReusesIsCopied() throws Exception {
        StreamExecutionEnvironment job = Cluster.job(4, Map.of("pipeline.object-reuse", "true"));
        Tuple1<String> reused = new Tuple1<>();
        var rows = Cluster.collect(LocalGlobal.<Event, Tuple1<String>>of(
                        "reuse",
                        new Feed(events).in(job),
                        event -> {
                            reused.f0 = event.key();
                            return reused;
                        },
                        Types.TUPLE(Types.STRING))
                .totals(SUMMARY));

        CLUSTER.run(job);

        assertThat(rows.stream().collect(Collectors.toMap(row -> row.f0.f0, row -> row.f1.sumAsLong())))
                .isEqualTo(sumsOf(events));
    }

    private void assertWindows(WindowAssigner<? super Event, TimeWindow> windows, Map<Window, List<Long>> expected)
            throws Exception {
        StreamExecutionEnvironment job = Cluster.job(4);
        DataStream<Event> input = new Feed(events).in(job);
        FlinkAggregate<Event, String> custom = SortedValues.ofEvents();
        var plainValues = Cluster.collect(custom.inWindows(input.keyBy(Event::key), windows));
        var plainSummaries = Cluster.collect(SUMMARY.inWindows(input.keyBy(Event::key), windows));
        var values = Cluster.collect(LocalGlobal.of("values", input, Event::key).inWindows(windows, custom));
        var summaries = Cluster.collect(
                LocalGlobal.of("summaries", input, Event::key).maxPartials(4).inWindows(windows, SUMMARY));

        CLUSTER.run(job);

        assertValues(plainValues, expected);
        assertValues(values, expected);
        assertSummaries(plainSummaries, expected);
        assertSummaries(summaries, expected);
    }

    private static void assertValues(
            List<Tuple4<String, Instant, Instant, String>> rows, Map<Window, List<Long>> expected) {
        Map<Window, String> texts = new HashMap<>();
        expected.forEach((window, values) -> texts.put(window, new SortedValues().finish(values)));
        assertThat(byWindow(rows)).isEqualTo(texts);
    }

    private static void assertSummaries(
            List<Tuple4<String, Instant, Instant, Summary>> rows, Map<Window, List<Long>> expected) {
        Map<Window, Summary> summaries = byWindow(rows);
        assertThat(summaries.keySet()).isEqualTo(expected.keySet());
        expected.forEach((window, values) -> {
            LongSummaryStatistics naive = values.stream().mapToLong(v -> v).summaryStatistics();
            Summary summary = summaries.get(window);
            assertThat(List.of(summary.count(), summary.sumAsLong(), (long) summary.min(), (long) summary.max()))
                    .containsExactly(naive.getCount(), naive.getSum(), naive.getMin(), naive.getMax());
        });
    }

    /** Throws if a window has two rows. */
    private static <R> Map<Window, R> byWindow(List<Tuple4<String, Instant, Instant, R>> rows) {
        return rows.stream()
                .collect(Collectors.toMap(
                        row -> new Window(row.f0, row.f1.toEpochMilli(), row.f2.toEpochMilli()), row -> row.f3));
    }

    private Map<Window, List<Long>> sliding(long size, long slide) {
        Map<Window, List<Long>> windows = new HashMap<>();
        for (Event event : events) {
            LongStream.rangeClosed(event.millis() - size + 1, event.millis())
                    .filter(start -> start % slide == 0)
                    .forEach(start -> windows.computeIfAbsent(
                                    new Window(event.key(), start, start + size), w -> new ArrayList<>())
                            .add(event.value()));
        }
        return windows;
    }

    private Map<Window, List<Long>> sessions(ToLongFunction<Event> gap) {
        Map<Window, List<Long>> windows = new HashMap<>();
        Map<String, Window> open = new HashMap<>();
        for (Event event :
                events.stream().sorted(Comparator.comparingLong(Event::millis)).toList()) {
            Window session = new Window(event.key(), event.millis(), event.millis() + gap.applyAsLong(event));
            List<Long> values = new ArrayList<>(List.of(event.value()));
            Window previous = open.get(event.key());
            if (previous != null && event.millis() <= previous.end()) {
                values.addAll(windows.remove(previous));
                session = new Window(event.key(), previous.start(), Math.max(previous.end(), session.end()));
            }
            windows.put(session, values);
            open.put(event.key(), session);
        }
        return windows;
    }

    private static Map<String, Long> latestSums(List<Tuple2<String, Summary>> rows) {
        Map<String, Long> sums = new HashMap<>();
        rows.forEach(row -> sums.put(row.f0, row.f1.sumAsLong()));
        return sums;
    }

    private static Map<String, Long> sumsOf(List<Event> events) {
        return events.stream().collect(Collectors.groupingBy(Event::key, Collectors.summingLong(Event::value)));
    }

    /**
     * Half the events have one key, and times straddle the epoch. Times are even and gaps odd, because Flink itself joins
     * two sessions that only just touch or not, as the watermark happens to fall.
     */
    private static List<Event> skewedAndOutOfOrder() {
        Random random = new Random(6);
        return LongStream.range(0, 2_000)
                .mapToObj(i -> new Event(
                        "key " + Integer.numberOfTrailingZeros(random.nextInt()),
                        2 * (i - 1_000 + random.nextInt(40)),
                        i,
                        null))
                .toList();
    }
}
