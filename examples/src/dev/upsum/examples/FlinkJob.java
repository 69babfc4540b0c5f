package dev.upsum.examples;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import dev.upsum.flink.FlinkAggregate;
import dev.upsum.flink.LocalGlobal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.java.tuple.Tuple4;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;

/**
 * A Flink job that prints the requests, latencies and visitors of each route and minute, from made-up traffic in which
 * one route is hot. It runs on a cluster of its own on loopback, or with {@code --cluster} wherever it was submitted.
 */
public final class FlinkJob {
    static final int REQUESTS = 60_000;

    private static final List<String> ROUTES = List.of("/search", "/cart", "/checkout");
    private static final long START = Instant.parse("2026-01-01T12:00:00Z").toEpochMilli();

    /** One request. Flink serializes a public record without Kryo. */
    public record Request(String route, long epochMillis, double latencyMillis, long visitor) {}

    private FlinkJob() {}

    public static void main(String[] args) throws Exception {
        boolean submitted = List.of(args).equals(List.of("--cluster"));
        if (!submitted && args.length > 0) {
            throw new IllegalArgumentException("the only option is --cluster, but got " + List.of(args));
        }
        Configuration config = new Configuration();
        config.setString("pipeline.generic-types", "false");
        StreamExecutionEnvironment env = submitted
                ? StreamExecutionEnvironment.getExecutionEnvironment(config)
                : StreamExecutionEnvironment.createLocalEnvironment(4, onLoopback(config));

        DataStream<Request> requests = env.fromSequence(0, REQUESTS - 1)
                .map(FlinkJob::request)
                .assignTimestampsAndWatermarks(WatermarkStrategy.<Request>forMonotonousTimestamps()
                        .withTimestampAssigner((request, previous) -> request.epochMillis()));

        FlinkAggregate<Request, Summary> latency = FlinkAggregate.summarizing(
                Aggregator.builder().quantiles().distinct(Distinct.longIds()),
                Request::latencyMillis,
                Request::visitor);

        LocalGlobal<Request, String> byRoute = LocalGlobal.of("latency", requests, Request::route);
        DataStream<Tuple4<String, Instant, Instant, Summary>> minutes =
                byRoute.inWindows(TumblingEventTimeWindows.of(Duration.ofMinutes(1)), latency);

        minutes.map(FlinkJob::line).print().setParallelism(1);
        env.execute("Latency by route and minute");
    }

    private static Request request(long number) {
        SplittableRandom random = new SplittableRandom(number);
        int route = random.nextInt(100) < 90 ? 0 : random.nextInt(1, ROUTES.size());
        double latency = 10 * (route + 1) * Math.exp(random.nextGaussian());
        return new Request(ROUTES.get(route), START + 5 * number, latency, random.nextInt(20_000));
    }

    private static String line(Tuple4<String, Instant, Instant, Summary> row) {
        Summary latency = row.f3;
        return String.format(
                Locale.ROOT,
                "%s %-9s %6d requests  p50 %5.1f ms  p99 %5.1f ms  %5d visitors",
                row.f1,
                row.f0,
                latency.count(),
                latency.quantile(0.5),
                latency.quantile(0.99),
                latency.distinctEstimate());
    }

    private static Configuration onLoopback(Configuration config) {
        for (String address : List.of(
                "rest.address",
                "rest.bind-address",
                "jobmanager.rpc.address",
                "jobmanager.bind-host",
                "taskmanager.host",
                "taskmanager.bind-host")) {
            config.setString(address, "127.0.0.1");
        }
        config.setString("rest.bind-port", "0");
        return config;
    }
}
