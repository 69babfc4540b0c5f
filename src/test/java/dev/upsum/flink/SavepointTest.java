package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.Summary;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.common.JobID;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A savepoint that the first release wrote for {@link #ask}, after the steps "0 a 1", "1 a 2" and "1 b 3". */
@Timeout(60)
class SavepointTest {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    @Test
    void everyOperatorRestoresTheStateAndTimersOfTheFirstReleaseAtAnotherParallelism() throws Exception {
        Path savepoint = Path.of(SavepointTest.class.getResource("v1/savepoint").toURI());
        StreamExecutionEnvironment job = Cluster.job(
                2, Map.of("execution.state-recovery.path", savepoint.toUri().toString()));
        Lockstep input = new Lockstep(3);
        List<String> rows = ask(input.in(job));

        JobID id = CLUSTER.start(job);
        input.post("2 a 4");
        input.end();
        CLUSTER.await(id);

        assertThat(rows)
                .containsExactlyInAnyOrder(
                        "tumbling a 7",
                        "tumbling b 3",
                        "sessions a 1 2 4",
                        "sessions b 3",
                        "totals a 7",
                        "totals b 3",
                        "running a 1 2 4");
    }

    static List<String> ask(DataStream<Event> events) {
        FlinkAggregate<Event, Summary> summary = FlinkAggregate.summarizing(Aggregator.builder(), Event::value);
        FlinkAggregate<Event, String> values = SortedValues.ofEvents();
        DataStream<String> tumbling = LocalGlobal.of("tumbling", events, Event::key)
                .inWindows(TumblingEventTimeWindows.of(Duration.ofMillis(10)), summary)
                .map(row -> "tumbling " + row.f0 + " " + row.f3.sumAsLong());
        DataStream<String> sessions = LocalGlobal.of("sessions", events, Event::key)
                .inWindows(EventTimeSessionWindows.withGap(Duration.ofMillis(3)), values)
                .map(row -> "sessions " + row.f0 + " " + row.f3);
        DataStream<String> totals = LocalGlobal.of("totals", events, Event::key)
                .totals(summary)
                .map(row -> "totals " + row.f0 + " " + row.f1.sumAsLong());
        DataStream<String> running = LocalGlobal.of("running", events, Event::key)
                .runningTotals(Duration.ofHours(1), values)
                .map(row -> "running " + row.f0 + " " + row.f1);
        return Cluster.collect(tumbling.union(sessions).union(totals).union(running));
    }
}
