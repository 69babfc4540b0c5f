package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.core.execution.SavepointFormatType;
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
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tasks that go idle, resume and end at different times. {@link Lockstep} explains the scripts. */
@Timeout(60)
class IdleTasksTest {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static final FlinkAggregate<Event, String> VALUES = SortedValues.ofEvents();
    private static final Map<String, WindowAssigner<? super Event, TimeWindow>> WINDOWS = Map.of(
            "tumbling", TumblingEventTimeWindows.of(Duration.ofMillis(10)),
            "sliding", SlidingEventTimeWindows.of(Duration.ofMillis(25), Duration.ofMillis(10)),
            "sessions", EventTimeSessionWindows.withGap(Duration.ofMillis(3)),
            "dynamic sessions", EventTimeSessionWindows.<Event>withDynamicGap(event -> 1 + event.value() % 5));

    @ParameterizedTest
    @ValueSource(strings = {"tumbling", "sessions"})
    void aTaskThatResumesBehindTheOthersLosesNoEvent(String windows) throws Exception {
        String script = "0 a 7, 0 mark 4, 1 idle, 1 active, 1 a 6, 1 mark 3, 1 a 8, 0 mark 20";

        assertThat(run(script, localGlobal(windows))).containsExactly("6 7 8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tumbling", "sessions"})
    void anEventFromATaskThatStillCallsItselfIdleCounts(String windows) throws Exception {
        assertThat(run("0 a 7, 1 idle, 1 a 6, 0 end", localGlobal(windows))).containsExactly("6 7");
    }

    @Test
    void aWatermarkThatStepsBackDelaysNoEvent() throws Exception {
        String script = "0 a 7, 1 mark 20, 1 mark 2, 1 a 6, 0 mark 20";

        assertThat(run(script, localGlobal("tumbling"))).containsExactly("6 7");
    }

    @ParameterizedTest
    @CsvSource({"tumbling, 0", "tumbling, 7", "sliding, 0", "sessions, 0", "dynamic sessions, 0"})
    void whateverKeyByCountsIsCountedOnceHoweverTasksComeAndGo(String kind, long lateness) throws Exception {
        var windows = WINDOWS.get(kind);
        Duration allowed = Duration.ofMillis(lateness);
        String[] script = randomScript(new Random(kind.hashCode() + lateness));

        var expected = run(
                3,
                script,
                events -> WindowRows.aggregate(
                        events.keyBy(Event::key)
                                .window(kind.startsWith("dynamic") ? new Sessions<>(windows) : windows)
                                .allowedLateness(allowed),
                        Types.STRING,
                        VALUES));
        var actual = run(
                3,
                script,
                events -> LocalGlobal.of("x", events, Event::key)
                        .allowedLateness(allowed)
                        .inWindows(windows, VALUES));

        boolean sessions = kind.endsWith("sessions");
        assertThat(counted(expected, sessions)).hasSizeGreaterThan(100);
        assertThat(counted(actual, sessions))
                .containsAll(counted(expected, sessions))
                .doesNotHaveDuplicates();
    }

    @Test
    void aWindowClosesEvenIfTheTaskThatResumedFallsSilent() throws Exception {
        Lockstep input = new Lockstep(2);
        StreamExecutionEnvironment job = Lockstep.job(Map.of());
        List<String> rows = input.watch(localGlobal("tumbling").apply(input.in(job)));
        JobID id = CLUSTER.start(job);

        input.play("0 a 7", "0 mark 4", "1 idle", "1 active", "1 a 6", "0 mark 20");
        while (rows.isEmpty()) {
            Thread.sleep(10);
        }
        input.end();
        CLUSTER.await(id);

        assertThat(rows).containsExactly("6 7");
    }

    @Test
    void aRowThatWaitedIsOnTimeForTheNextWindowEvenIfAllTasksWentIdle() throws Exception {
        String script = "0 a 7, 0 mark 4, 1 idle, 1 a 6, 0 mark 20, 0 idle, 1 active, 1 mark 21";
        Lockstep input = new Lockstep(2);
        StreamExecutionEnvironment job = Lockstep.job(Map.of());
        // The other input is far ahead, so it sets the watermark as soon as the rows' own task is idle.
        Lockstep other = new Lockstep(1);
        List<String> rows = input.watch(localGlobal("tumbling")
                .apply(input.in(job))
                .union(other.in(job).map(Event::key))
                .windowAll(TumblingEventTimeWindows.of(Duration.ofMillis(10)))
                .reduce(String::concat));
        JobID id = CLUSTER.start(job);

        other.post("0 mark 100");
        input.awaitArrival();
        input.play(script.split(", "));
        input.end();
        other.end();
        CLUSTER.await(id);

        assertThat(rows).containsExactly("6 7");
    }

    @Test
    void aTaskThatHasBeenIdleStillAggregatesBeforeTheShuffle() throws Exception {
        Lockstep input = new Lockstep(2);
        StreamExecutionEnvironment job = Lockstep.job(Map.of());
        // A row comes for each partial state that reaches a window after it has closed.
        List<String> rows = input.watch(LocalGlobal.of("x", input.in(job), Event::key)
                .allowedLateness(Duration.ofDays(1))
                .inWindows(WINDOWS.get("tumbling"), VALUES)
                .map(row -> row.f3));
        JobID id = CLUSTER.start(job);

        input.play("1 idle", "0 mark 20", "1 active");
        input.play(IntStream.range(0, 100).mapToObj(i -> "1 a 5").toArray(String[]::new));
        input.end();
        CLUSTER.await(id);

        assertThat(rows).hasSizeBetween(1, 20).last().isEqualTo("5 ".repeat(100).trim());
    }

    @ParameterizedTest
    @CsvSource({"tumbling, 2, true", "sessions, 2, true", "tumbling, 3, true", "tumbling, 2, false"})
    void idlenessThatACheckpointCaughtInTheNetworkLosesNoEventAfterARestore(
            String windows, int tasks, String stillUnaligned, @TempDir Path directory) throws Exception {
        Map<String, String> settings = new HashMap<>(Map.of(
                "execution.checkpointing.interval", "1 h",
                "execution.checkpointing.dir", directory.toUri().toString(),
                "execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION",
                "execution.checkpointing.unaligned.enabled", "true",
                "execution.buffer-timeout.interval", "1 h"));
        Lockstep input = new Lockstep(2);
        StreamExecutionEnvironment job = Lockstep.job(settings);
        input.watch(localGlobal(windows).apply(input.in(job)));
        JobID id = CLUSTER.start(job);
        CLUSTER.awaitAllTasksRunning(id);
        // A new connection reads what is waiting. After a first barrier, nothing moves until the second.
        CLUSTER.flink().triggerCheckpoint(id).get();
        input.post("0 a 7");
        input.post("1 idle");
        String checkpoint = CLUSTER.flink().triggerCheckpoint(id).get();
        CLUSTER.flink().cancelJob(id).get();

        settings.remove("execution.buffer-timeout.interval");
        settings.put("execution.state-recovery.path", checkpoint);
        settings.put("execution.checkpointing.unaligned.enabled", stillUnaligned);
        input = new Lockstep(tasks);
        job = Lockstep.job(settings);
        List<String> rows = input.watch(localGlobal(windows).apply(input.in(job)));
        id = CLUSTER.start(job);
        CLUSTER.awaitAllTasksRunning(id);
        input.awaitRestored(2);
        input.play("1 a 6", "0 mark 20");
        if (tasks == 3) {
            input.play("2 mark 20");
        }
        input.end();
        CLUSTER.await(id);

        assertThat(rows).containsExactly("6 7");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "0 a 1, 1 a 2, 1 idle, 0 end, 1 active, 1 a 3",
                "0 a 1, 1 a 2, 0 end, 1 idle, 1 a 3",
                "0 a 1, 1 a 2, 1 a 3, 0 idle, 1 idle"
            })
    void totalsComeOnceWhenEveryTaskHasEnded(String script) throws Exception {
        assertThat(run(
                        script,
                        events -> LocalGlobal.of("x", events, Event::key)
                                .totals(VALUES)
                                .map(row -> row.f1)))
                .containsExactly("1 2 3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tumbling", "sessions"})
    void windowsCloseWhenEveryTaskHasEndedWhileIdle(String windows) throws Exception {
        assertThat(run("0 a 1, 0 idle, 1 idle, 1 a 2", localGlobal(windows))).containsExactly("1 2");
    }

    @Test
    void whatAResumedTaskHoldsIsInASavepointThatRestoresAtAnotherParallelism(@TempDir Path directory) throws Exception {
        Lockstep input = new Lockstep(2);
        StreamExecutionEnvironment job = Lockstep.job(Map.of());
        input.watch(localGlobal("tumbling").apply(input.in(job)));
        JobID id = CLUSTER.start(job);
        CLUSTER.awaitAllTasksRunning(id);
        input.play("0 a 7", "0 mark 4", "1 idle", "1 active", "1 a 6");
        String savepoint = CLUSTER.flink()
                .triggerSavepoint(id, directory.toUri().toString(), true, SavepointFormatType.CANONICAL)
                .get();

        input = new Lockstep(3);
        job = Lockstep.job(Map.of("execution.state-recovery.path", savepoint)).setParallelism(2);
        List<String> rows = input.watch(localGlobal("tumbling").apply(input.in(job)));
        id = CLUSTER.start(job);
        input.play("2 a 8");
        input.end();
        CLUSTER.await(id);

        assertThat(rows).containsExactly("6 7 8");
    }

    @Test
    void idlenessInABatchJobChangesNothing() throws Exception {
        // Under its adaptive batch scheduler, Flink fails a task that hears of idleness.
        StreamExecutionEnvironment job =
                Cluster.job(2, Map.of("execution.runtime-mode", "BATCH", "jobmanager.scheduler", "Default"));
        // Each task gets the whole script.
        DataStream<Event> events = new Lockstep(2)
                .act(job.fromData("a 1", "idle", "active", "a 2", "b 3").broadcast());
        List<String> windows = Cluster.collect(localGlobal("tumbling").apply(events));
        var totals =
                Cluster.collect(LocalGlobal.of("totals", events, Event::key).totals(VALUES));

        CLUSTER.run(job);

        assertThat(windows).containsExactlyInAnyOrder("1 1 2 2", "3 3");
        assertThat(totals).extracting(row -> row.f1).containsExactlyInAnyOrder("1 1 2 2", "3 3");
    }

    @Test
    void runningTotalsGoOnAfterOneTaskEndsWhileAnotherIsIdle() throws Exception {
        assertThat(run(
                        "0 a 1, 1 a 2, 1 idle, 0 end, 1 active, 1 a 3",
                        events -> LocalGlobal.of("x", events, Event::key)
                                .runningTotals(Duration.ofHours(1), VALUES)
                                .map(row -> row.f1)))
                .endsWith("1 2 3");
    }

    private static Function<DataStream<Event>, DataStream<String>> localGlobal(String windows) {
        return events -> LocalGlobal.of("x", events, Event::key)
                .inWindows(WINDOWS.get(windows), VALUES)
                .map(row -> row.f3);
    }

    private static <R> List<R> run(String script, Function<DataStream<Event>, DataStream<R>> query) throws Exception {
        return run(2, script.split(", "), query);
    }

    private static <R> List<R> run(int tasks, String[] script, Function<DataStream<Event>, DataStream<R>> query)
            throws Exception {
        Lockstep input = new Lockstep(tasks);
        StreamExecutionEnvironment job = Lockstep.job(Map.of());
        List<R> rows = input.watch(query.apply(input.in(job)));
        JobID id = CLUSTER.start(job);
        input.play(script);
        input.end();
        CLUSTER.await(id);
        return rows;
    }

    /** Each value in a window's last row, with that window. A session's bounds depend on what it counted. */
    private static List<String> counted(List<Tuple4<String, Instant, Instant, String>> rows, boolean sessions) {
        Map<String, String> lastRows = new HashMap<>();
        rows.forEach(row -> lastRows.put(sessions ? "row " + lastRows.size() : row.f0 + row.f1, row.f3));
        List<String> counted = new ArrayList<>();
        lastRows.forEach((window, values) ->
                Arrays.stream(values.split(" ")).forEach(v -> counted.add(sessions ? v : v + " in " + window)));
        return counted;
    }

    /** Three tasks whose watermarks lag by different amounts. Values are unique, and some events are late. */
    private static String[] randomScript(Random random) {
        List<String> script = new ArrayList<>();
        for (int step = 0; step < 800; step++) {
            int task = random.nextInt(3);
            int now = step / 2 - 100;
            int dice = random.nextInt(20);
            if (dice < 11) {
                script.add(task + " key" + random.nextInt(2) + " " + (now - random.nextInt(25)) + " " + step);
            } else if (dice < 16) {
                script.add(task + " mark " + (now - 6 * task - random.nextInt(8)));
            } else {
                // Task 2 is never idle in the first half, and so takes the usual path.
                script.add(task + (dice < 18 && (task < 2 || step > 400) ? " idle" : " active"));
            }
        }
        script.addAll(List.of("0 active", "1 active", "2 active"));
        return script.toArray(String[]::new);
    }
}
