package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.flink.Cluster.Handle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.common.typeutils.base.StringSerializer;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.SlidingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingProcessingTimeWindows;
import org.apache.flink.streaming.api.windowing.assigners.WindowStagger;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** When the step before the shuffle lets go of its partial states. A script's events have their time as their value. */
@Timeout(120)
class LocalStepTest {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static final TumblingEventTimeWindows TENS = TumblingEventTimeWindows.of(Duration.ofMillis(10));

    @Test
    void aPartialLeavesJustBeforeTheWatermarkThatClosesItsWindow() throws Exception {
        assertThat(outputOf(new PaneOperator<>(step(100), TENS), "a 1", "a 12", "mark 8", "a 9", "mark 9", "a 13"))
                .containsExactly("mark 8", "a: 1 9", "mark 9", "a: 12 13");
    }

    @Test
    void aPartialOfSlidingWindowsLeavesOnceBeforeTheFirstOfThemCloses() throws Exception {
        var windows = SlidingEventTimeWindows.of(Duration.ofMillis(30), Duration.ofMillis(10));

        assertThat(outputOf(new PaneOperator<>(step(100), windows), "a 1", "a 2", "a 11", "mark 9", "mark 18"))
                .containsExactly("a: 1 2", "mark 9", "mark 18", "a: 11");
    }

    @Test
    void aPieceOfASessionLeavesBeforeTheSessionThatItTouchesCanClose() throws Exception {
        var sessions = EventTimeSessionWindows.withGap(Duration.ofMillis(5));

        assertThat(outputOf(new SessionOperator<>(step(100), sessions), "a 10", "a 15", "mark 8", "mark 9", "a 5"))
                .containsExactly("mark 8", "a: 10 15", "mark 9", "a: 5");
    }

    @Test
    void partialsLeaveBeforeTheTaskGoesIdle() throws Exception {
        assertThat(outputOf(new PaneOperator<>(step(100), TENS), "a 1", "a 2", "idle"))
                .containsExactly("a: 1 2", "idle");
    }

    @Test
    void lateEventsGoOnOneByOne() throws Exception {
        assertThat(outputOf(new PaneOperator<>(step(100), TENS), "mark 9", "a 11", "a 1", "a 2", "mark 10"))
                .containsExactly("mark 9", "a: 1", "a: 2", "mark 10", "a: 11");
    }

    @Test
    void noMoreThanMaxPartialsAreHeld() throws Exception {
        assertThat(outputOf(new PaneOperator<>(step(3), TENS), "a 1", "a 2", "a 11", "mark 0", "a 21", "mark 1"))
                .containsExactly("mark 0", "a: 1 2", "a: 11", "a: 21", "mark 1");
    }

    @Test
    void keysThatDoNotRepeatAreHeldBrieflyUntilTheyDo() throws Exception {
        int most = 2 * Room.SMALL;
        Stream<String> unique = IntStream.range(0, 2 * most).mapToObj(i -> "once" + i + " 1");
        // More keys than the small table holds, and fewer than the large one.
        Stream<String> recurring =
                IntStream.range(0, (Room.PATIENCE + 8) * most).mapToObj(i -> "again" + i % (most - 1) + " 1");

        List<Long> events =
                outputOf(
                                TotalOperator.untilFull(step(most)),
                                Stream.concat(unique, recurring).toArray(String[]::new))
                        .stream()
                        .map(line -> line.chars().filter(c -> c == ' ').count())
                        .toList();

        assertThat(events.subList(0, Room.PATIENCE * most)).containsOnly(1L);
        assertThat(events.get(events.size() - 1)).isGreaterThan(4);
        assertThat(events.stream().mapToLong(n -> n).sum()).isEqualTo((Room.PATIENCE + 10L) * most);
    }

    @Test
    void aStateThatGrowsWithItsEventsIsNotHeldForEver() throws Exception {
        String[] oneKey = LongStream.range(0, 1_000).mapToObj(i -> "a " + i).toArray(String[]::new);

        List<Long> eventsPerPartial = outputOf(TotalOperator.untilFull(step(2)), oneKey).stream()
                .map(line -> line.chars().filter(c -> c == ' ').count())
                .toList();

        assertThat(eventsPerPartial).containsExactly(128L, 128L, 128L, 128L, 128L, 128L, 128L, 104L);
    }

    @Test
    void lateEventsCorrectTheirWindowOnlyWithinTheAllowedLateness() throws Exception {
        StreamExecutionEnvironment job = Cluster.job(1);
        DataStream<Event> events = play(job, "a 1", "mark 9", "a 2", "mark 14", "a 3");
        var rows = Cluster.collect(LocalGlobal.of("late", events, Event::key)
                .allowedLateness(Duration.ofMillis(5))
                .inWindows(TENS, SortedValues.ofEvents()));

        CLUSTER.run(job);

        assertThat(rows).extracting(row -> row.f3).containsExactly("1", "1 2");
    }

    @Test
    void aPieceWithTheBoundsOfAWholeSessionJoinsItRatherThanReplacesIt() throws Exception {
        StreamExecutionEnvironment job = Cluster.job(1);
        DataStream<Event> events = play(job, "a 0", "a 2", "b 0");
        // [0, 3) and [2, 5) make the session [0, 5), and the last event has just that window.
        var sessions = EventTimeSessionWindows.<Event>withDynamicGap(
                event -> event.key().equals("a") ? 3 : 5);
        FlinkAggregate<Event, String> values = SortedValues.ofEvents();
        var before = Cluster.collect(
                LocalGlobal.of("x", events, event -> "one key").maxPartials(1).inWindows(sessions, values));
        var after = Cluster.collect(values.inWindows(events.keyBy(event -> "one key"), sessions));

        CLUSTER.run(job);

        assertThat(before).extracting(row -> row.f3).containsExactly("0 0 2");
        assertThat(after).extracting(row -> row.f3).containsExactly("0 0 2");
    }

    @Test
    void theLocalStepIsChainedToItsInputWhateverTheJobsParallelism() {
        StreamExecutionEnvironment job = Cluster.job(4);
        DataStream<Event> events = job.fromSequence(1, 9)
                .setParallelism(3)
                .map(i -> new Event("a", i, i, null))
                .setParallelism(3);
        LocalGlobal.of("x", events, Event::key).totals(SortedValues.ofEvents()).sinkTo(new DiscardingSink<>());

        var tasks = job.getStreamGraph().getJobGraph().getVerticesSortedTopologicallyFromSources();

        assertThat(tasks).extracting(task -> task.getParallelism()).containsExactly(3, 4);
        assertThat(tasks.get(0).getName()).endsWith("x-local");
    }

    @Test
    void windowsThatCannotBeSplitAreRefusedWhenTheJobIsBuilt() {
        LocalGlobal<Event, String> grouped = LocalGlobal.of("x", play(Cluster.job(1), "a 1"), Event::key);
        FlinkAggregate<Event, String> values = SortedValues.ofEvents();
        Duration day = Duration.ofDays(1);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> grouped.inWindows(TumblingProcessingTimeWindows.of(day), values))
                .withMessageContaining("use event-time windows");
        for (WindowStagger stagger : List.of(WindowStagger.NATURAL, WindowStagger.RANDOM)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(
                            () -> grouped.inWindows(TumblingEventTimeWindows.of(day, Duration.ZERO, stagger), values))
                    .withMessageContaining("staggered");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> grouped.maxPartials(0));
        assertThatIllegalArgumentException().isThrownBy(() -> grouped.allowedLateness(day.negated()));
        assertThatIllegalArgumentException().isThrownBy(() -> grouped.runningTotals(Duration.ZERO, values));
    }

    private static LocalOperator.Step<Event, String> step(int maxPartials) {
        return new LocalOperator.Step<>(Event::key, StringSerializer.INSTANCE, SortedValues.ofEvents(), maxPartials);
    }

    private static List<String> outputOf(LocalOperator<Event, String> local, String... script) throws Exception {
        StreamExecutionEnvironment job = Cluster.job(1);
        Handle<List<String>> log = Cluster.share(new ArrayList<>());
        var state = SortedValues.ofEvents().accumulatorType();
        play(job, script)
                .transform("local", Types.TUPLE(Types.STRING, Types.PRIMITIVE_ARRAY(Types.LONG), state), local)
                .transform("log", Types.VOID, new Log(log));
        CLUSTER.run(job);
        return log.get();
    }

    private static DataStream<Event> play(StreamExecutionEnvironment job, String... script) {
        return job.fromData(script).transform("play", Types.POJO(Event.class), new Player());
    }

    private static final class Player extends AbstractStreamOperator<Event>
            implements OneInputStreamOperator<String, Event> {
        private static final long serialVersionUID = 1L;

        @Override
        public void processElement(StreamRecord<String> line) {
            String[] words = line.getValue().split(" ", -1);
            switch (words[0]) {
                case "idle" -> output.emitWatermarkStatus(WatermarkStatus.IDLE);
                case "mark" -> output.emitWatermark(new Watermark(Long.parseLong(words[1])));
                default -> {
                    long time = Long.parseLong(words[1]);
                    output.collect(new StreamRecord<>(new Event(words[0], time, time, null), time));
                }
            }
        }
    }

    private static final class Log extends AbstractStreamOperator<Void>
            implements OneInputStreamOperator<Tuple3<String, long[], PartialState>, Void> {
        private static final long serialVersionUID = 1L;

        private final Handle<List<String>> log;

        Log(Handle<List<String>> log) {
            this.log = log;
        }

        @Override
        public void processElement(StreamRecord<Tuple3<String, long[], PartialState>> partial) {
            log.get().add(partial.getValue().f0 + ": " + SortedValues.ofEvents().getResult(partial.getValue().f2));
        }

        @Override
        public void processWatermark(Watermark mark) {
            if (mark.getTimestamp() != Long.MAX_VALUE) {
                log.get().add("mark " + mark.getTimestamp());
            }
        }

        @Override
        public void processWatermarkStatus(WatermarkStatus status) {
            if (status.isIdle()) {
                log.get().add("idle");
            }
        }
    }
}
