package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.SharedData;
import dev.upsum.Summary;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The departures of a month, on a cluster, against the answers of PostgreSQL. */
@Timeout(120)
class FlightsOnFlinkTest {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static final ZoneId NEW_YORK = ZoneId.of("America/New_York");
    // New York was four hours behind UTC throughout October 2013.
    private static final TumblingEventTimeWindows DAYS =
            TumblingEventTimeWindows.of(Duration.ofDays(1), Duration.ofHours(4));

    private final List<Event> flights = SharedData.table("flights/october.tsv").stream()
            .filter(row -> !row.get("dep_delay_min").isEmpty())
            .map(row -> new Event(
                    row.get("carrier") + row.get("origin"),
                    Long.parseLong(row.get("epoch_millis")),
                    Long.parseLong(row.get("dep_delay_min")),
                    row.get("tailnum").isEmpty() ? null : row.get("tailnum")))
            .toList();
    private final int half = flights.size() / 2;
    private final Feed feed = new Feed(flights);

    @TempDir
    Path directory;

    private record Answers(
            List<Tuple2<String, Summary>> byCarrier,
            List<Tuple4<String, Instant, Instant, Summary>> byDay,
            List<Tuple4<String, Instant, Instant, Summary>> byDayAfterShuffle) {
        void addAll(Answers more) {
            byCarrier.addAll(more.byCarrier);
            byDay.addAll(more.byDay);
            byDayAfterShuffle.addAll(more.byDayAfterShuffle);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {100_000, 3})
    void carriersAndDaysGetPostgresAnswers(int maxPartials) throws Exception {
        StreamExecutionEnvironment job = Cluster.job(4);
        Answers answers = ask(job, maxPartials, Distinct.textIds());

        CLUSTER.run(job);

        assertArePostgres(answers);
        assertThat(answers.byCarrier())
                .hasSize(SharedData.table("flights/by-carrier.tsv").size());
        assertThat(answers.byDay()).doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @ValueSource(strings = {"false", "true"})
    void aFailedTaskRecoversFromACheckpointToTheSameAnswers(String unaligned) throws Exception {
        StreamExecutionEnvironment job = Cluster.job(
                4,
                Map.of(
                        "execution.checkpointing.interval", "1 h",
                        "execution.checkpointing.dir", directory.toUri().toString(),
                        "execution.checkpointing.unaligned.enabled", unaligned,
                        "restart-strategy.type", "fixed-delay",
                        "restart-strategy.fixed-delay.attempts", "1",
                        "restart-strategy.fixed-delay.delay", "0 s"));
        Answers answers = ask(job, 100_000, Distinct.textIds());
        JobID id = startAndPauseHalfway(job);

        CLUSTER.flink().triggerCheckpoint(id).get();
        feed.allowAllThenFailOnce();
        CLUSTER.await(id);

        assertThat(feed.hasFailed()).isTrue();
        assertThat(feed.emitted())
                .as("events sent: some of the second half twice, and the first half only once")
                .isBetween(flights.size() + 1, flights.size() + (flights.size() - half));
        assertArePostgres(answers);
    }

    @Test
    void aSavepointRestoresAtAnotherParallelismButNotWithOtherStatistics() throws Exception {
        StreamExecutionEnvironment before = Cluster.job(4);
        Answers answers = ask(before, 100_000, Distinct.textIds());
        JobID id = startAndPauseHalfway(before);
        String savepoint = CLUSTER.flink()
                .stopWithSavepoint(id, directory.toUri().toString(), false, SavepointFormatType.CANONICAL)
                .get();
        CLUSTER.await(id);
        Map<String, String> restore = Map.of("execution.state-recovery.path", savepoint);

        StreamExecutionEnvironment changed = Cluster.job(3, restore);
        ask(changed, 100_000, Distinct.textIds().withLog2m(13));
        assertThatThrownBy(() -> CLUSTER.run(changed)).hasStackTraceContaining("StateMigrationException");

        feed.allow(flights.size());
        StreamExecutionEnvironment after = Cluster.job(3, restore);
        Answers rest = ask(after, 100_000, Distinct.textIds());
        CLUSTER.run(after);

        answers.addAll(rest);
        assertThat(feed.emitted()).isEqualTo(flights.size());
        assertArePostgres(answers);
        assertThat(answers.byDay()).doesNotHaveDuplicates();
    }

    private JobID startAndPauseHalfway(StreamExecutionEnvironment job) throws Exception {
        feed.allow(half);
        JobID id = CLUSTER.start(job);
        feed.awaitEmitted(half);
        CLUSTER.awaitAllTasksRunning(id);
        return id;
    }

    private Answers ask(StreamExecutionEnvironment job, int maxPartials, Distinct aircraft) {
        DataStream<Event> events = feed.in(job);
        FlinkAggregate<Event, Summary> delays = FlinkAggregate.summarizing(
                Aggregator.builder().variance().exactQuantiles(100_000).distinct(aircraft), Event::value, Event::id);
        return new Answers(
                Cluster.collect(LocalGlobal.of("carriers", events, FlightsOnFlinkTest::carrier)
                        .maxPartials(maxPartials)
                        .totals(delays)),
                Cluster.collect(LocalGlobal.of("days", events, FlightsOnFlinkTest::origin)
                        .maxPartials(maxPartials)
                        .inWindows(DAYS, delays)),
                Cluster.collect(delays.inWindows(events.keyBy(FlightsOnFlinkTest::origin), DAYS)
                        .uid("days-after-shuffle")));
    }

    private static String carrier(Event flight) {
        return flight.key().substring(0, 2);
    }

    private static String origin(Event flight) {
        return flight.key().substring(2);
    }

    private static void assertArePostgres(Answers answers) {
        assertAreCarriers(answers.byCarrier());
        assertAreDays(answers.byDay());
        assertAreDays(answers.byDayAfterShuffle());
    }

    private static void assertAreCarriers(List<Tuple2<String, Summary>> rows) {
        Map<String, Map<String, String>> expected = index("flights/by-carrier.tsv", row -> row.get("carrier"));
        assertThat(rows.stream().map(row -> row.f0).distinct()).containsExactlyInAnyOrderElementsOf(expected.keySet());
        for (Tuple2<String, Summary> row : rows) {
            Map<String, String> answer = expected.get(row.f0);
            Summary delays = row.f1;
            assertBasics(delays, answer);
            assertThat(delays.sampleVariance()).isCloseTo(number(answer, "variance"), withinPercentage(1e-8));
            assertThat(delays.quantiles(0.5, 0.99)).containsExactly(number(answer, "p50"), number(answer, "p99"));
            assertThat(HexFormat.of().formatHex(delays.hllBytes())).isEqualTo(answer.get("aircraft_hll"));
        }
    }

    // A row that a recovery repeats must be right both times.
    private static void assertAreDays(List<Tuple4<String, Instant, Instant, Summary>> rows) {
        Map<String, Map<String, String>> expected =
                index("flights/by-origin-and-day.tsv", row -> row.get("origin") + row.get("new_york_day"));
        assertThat(rows.stream().map(FlightsOnFlinkTest::originAndDay).distinct())
                .containsExactlyInAnyOrderElementsOf(expected.keySet());
        for (Tuple4<String, Instant, Instant, Summary> row : rows) {
            Map<String, String> answer = expected.get(originAndDay(row));
            assertBasics(row.f3, answer);
            assertThat(row.f3.interpolatedQuantile(0.9)).isCloseTo(number(answer, "p90_interpolated"), within(1e-9));
        }
    }

    private static void assertBasics(Summary delays, Map<String, String> answer) {
        assertThat(new double[] {(double) delays.count(), (double) delays.sumAsLong(), delays.min(), delays.max()})
                .containsExactly(
                        number(answer, "count"), number(answer, "sum"), number(answer, "min"), number(answer, "max"));
    }

    private static String originAndDay(Tuple4<String, Instant, Instant, Summary> row) {
        return row.f0 + LocalDate.ofInstant(row.f1, NEW_YORK);
    }

    private static Map<String, Map<String, String>> index(String table, Function<Map<String, String>, String> key) {
        Map<String, Map<String, String>> rows = new HashMap<>();
        SharedData.table(table).forEach(row -> rows.put(key.apply(row), row));
        return rows;
    }

    private static double number(Map<String, String> row, String column) {
        return Double.parseDouble(row.get(column));
    }
}
