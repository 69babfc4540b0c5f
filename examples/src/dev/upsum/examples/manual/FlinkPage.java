package dev.upsum.examples.manual;

import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.Summary;
import dev.upsum.examples.FlinkJob.Request;
import dev.upsum.flink.FlinkAggregate;
import java.time.Duration;
import java.time.Instant;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.windowing.assigners.EventTimeSessionWindows;
import org.apache.flink.streaming.api.windowing.assigners.TumblingProcessingTimeWindows;

/** The code of docs/flink.md, but for what it takes from the example job. */
final class FlinkPage {
    private FlinkPage() {}

    static DataStream<Summary> inFlinksOwnWindows(DataStream<Request> requests) {
        FlinkAggregate<Request, Summary> latency =
                FlinkAggregate.summarizing(Aggregator.builder(), Request::latencyMillis);

        DataStream<Summary> everyTenSeconds = requests.keyBy(Request::route)
                .window(TumblingProcessingTimeWindows.of(Duration.ofSeconds(10)))
                .aggregate(latency, latency.accumulatorType(), latency.resultType());
        return everyTenSeconds;
    }

    static DataStream<Tuple4<Long, Instant, Instant, String>> custom(DataStream<Request> requests) {
        FlinkAggregate<Request, String> routes =
                FlinkAggregate.of(() -> Aggregates.joining(",", 1_000), Request::route, Types.STRING);

        DataStream<Tuple4<Long, Instant, Instant, String>> visits = routes.inWindows(
                requests.keyBy(Request::visitor), EventTimeSessionWindows.withGap(Duration.ofMinutes(30)));
        return visits;
    }
}
