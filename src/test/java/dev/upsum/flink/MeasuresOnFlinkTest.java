package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Measure;
import dev.upsum.StateCodec;
import dev.upsum.Summary;
import dev.upsum.Totals;
import dev.upsum.UpsumCollectors;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.windowing.assigners.TumblingEventTimeWindows;
import org.apache.flink.util.function.SerializableSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class MeasuresOnFlinkTest {
    @RegisterExtension
    static final Cluster CLUSTER = new Cluster();

    private static final TypeInformation<Totals> TOTALS = TypeInformation.of(Totals.class);
    private static final Measure<Long, Long> SUM = Measure.sumLong("sum", n -> n);
    private static final List<Long> NUMBERS = LongStream.range(0, 3000).boxed().toList();

    private static Aggregate<Long, ?, Totals> every() {
        return Aggregates.allOf(
                SUM,
                Measure.sumDecimal("cents", 2, (Long n) -> BigDecimal.valueOf(n, 2)),
                Measure.maxLong("none", (Long n) -> n).where(n -> n < 0),
                Measure.first("first", (Long n) -> (double) n, Instant::ofEpochSecond),
                Measure.summary(
                        "sketch", Aggregator.builder().quantiles().distinct(Distinct.values()), (Long n) -> (double) n),
                Measure.summary("exact", Aggregator.builder().exactQuantiles(10_000), (Long n) -> (double) n),
                Measure.of("set", Aggregates.distinct(10, StateCodec.of(KeyCodec.longs())), (Long n) -> n % 5),
                Measure.distinctLong("ids", (Long n) -> n),
                Measure.of("text", Aggregates.joining("", 10), (Long n) -> n < 3 ? "x" : null));
    }

    @Test
    void measuresGoThroughAShuffleAndTheirTotalsThroughAnother() throws Exception {
        StreamExecutionEnvironment job = new StreamExecutionEnvironment(new Configuration()).setParallelism(2);
        FlinkAggregate<Long, Totals> function = FlinkAggregate.of(MeasuresOnFlinkTest::every, (Long n) -> n, TOTALS);
        List<Tuple2<Long, Totals>> rows =
                Cluster.collect(LocalGlobal.of("numbers", job.fromData(NUMBERS).rebalance(), (Long n) -> n % 3)
                        .totals(function)
                        .rebalance());

        CLUSTER.run(job);

        Map<Long, Totals> expected = NUMBERS.stream()
                .collect(Collectors.groupingBy(n -> n % 3, UpsumCollectors.aggregating(every(), n -> n)));
        assertThat(rows.stream().collect(Collectors.toMap(row -> row.f0, row -> row.f1)))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theLastValueGoesByEventTime(boolean exact) throws Exception {
        StreamExecutionEnvironment job = Cluster.job(2);
        DataStream<Event> events = job.fromData(new Event("a", 50_000, 70, null), new Event("a", 10_000, 80, null))
                .assignTimestampsAndWatermarks(
                        WatermarkStrategy.<Event>noWatermarks().withTimestampAssigner((event, any) -> event.millis()));
        AggregatorBuilder statistics = exact ? Aggregator.builder().exactQuantiles(9) : Aggregator.builder();
        FlinkAggregate<Event, Summary> last = FlinkAggregate.<Event>summarizing(statistics.last(), Event::value)
                .lastBy(event -> Instant.ofEpochMilli(event.millis()).plusNanos(1));
        var minutes = TumblingEventTimeWindows.of(Duration.ofMinutes(1));

        var rows = Cluster.collect(last.inWindows(events.keyBy(Event::key), minutes)
                .union(LocalGlobal.of("together", events, Event::key).inWindows(minutes, last))
                .union(LocalGlobal.of("apart", events, Event::key)
                        .maxPartials(1)
                        .inWindows(minutes, last)));
        CLUSTER.run(job);

        assertThat(rows).hasSize(3).allSatisfy(row -> {
            assertThat(row.f3.lastValue()).isEqualTo(70);
            assertThat(row.f3.lastTime()).isEqualTo(Instant.ofEpochSecond(50, 1));
        });
    }

    @Test
    void aSavepointRestoresAfterAMeasureIsAdded(@TempDir Path directory) throws Exception {
        StreamExecutionEnvironment first = new StreamExecutionEnvironment(new Configuration()).setParallelism(1);
        Lockstep before = new Lockstep(1);
        List<String> none = sumsAndCents(before.in(first), () -> Aggregates.<Long>allOf(SUM));
        JobID old = CLUSTER.start(first);
        CLUSTER.awaitAllTasksRunning(old);
        before.post("0 a 1 5");
        before.post("0 b 2 3");
        // A step is taken before it is sent on.
        before.post("0 active");
        String savepoint = CLUSTER.flink()
                .triggerSavepoint(old, directory.toUri().toString(), true, SavepointFormatType.CANONICAL)
                .get();

        StreamExecutionEnvironment second = new StreamExecutionEnvironment(
                        Configuration.fromMap(Map.of("execution.state-recovery.path", savepoint)))
                .setParallelism(2);
        Lockstep after = new Lockstep(1);
        List<String> rows = sumsAndCents(after.in(second), MeasuresOnFlinkTest::every);
        JobID id = CLUSTER.start(second);
        after.post("0 a 3 7");
        after.end();
        CLUSTER.await(id);

        assertThat(none).isEmpty();
        assertThat(rows).containsExactlyInAnyOrder("a 12 0.07", "b 3 0.00");
    }

    private static List<String> sumsAndCents(
            DataStream<Event> events, SerializableSupplier<Aggregate<Long, ?, Totals>> measures) {
        @SuppressWarnings("unchecked")
        FlinkAggregate<Event, Totals> function =
                FlinkAggregate.of(() -> (Aggregate<Long, Object, Totals>) measures.get(), Event::value, TOTALS);
        return Cluster.collect(LocalGlobal.of("usage", events, Event::key)
                .inWindows(TumblingEventTimeWindows.of(Duration.ofMinutes(1)), function)
                .map(row ->
                        row.f0 + " " + row.f3.get(SUM) + " " + row.f3.toMap().get("cents")));
    }

    @Test
    void flinksGenericSerializerKeepsTotalsWhole() throws IOException {
        Totals totals = NUMBERS.stream().collect(UpsumCollectors.aggregating(every(), n -> n));
        TypeSerializer<Totals> serializer = TOTALS.createSerializer(new SerializerConfigImpl());

        for (Totals copy : List.of(serializer.copy(totals), throughBytes(totals, serializer, serializer))) {
            assertThat(copy).isEqualTo(totals);
            assertThat(copy.toMap()).isEqualTo(totals.toMap());
        }
    }

    @Test
    void stateFromBeforeAMeasureWasAddedCarriesOn() throws IOException {
        FlinkAggregate<Long, Totals> before =
                FlinkAggregate.of(() -> Aggregates.<Long>allOf(SUM), (Long n) -> n, TOTALS);
        FlinkAggregate<Long, Totals> after = FlinkAggregate.of(MeasuresOnFlinkTest::every, (Long n) -> n, TOTALS);
        TypeSerializer<PartialState> writer = before.accumulatorType().createSerializer(new SerializerConfigImpl());
        TypeSerializer<PartialState> reader = after.accumulatorType().createSerializer(new SerializerConfigImpl());

        PartialState restored = throughBytes(before.add(5L, before.createAccumulator()), writer, reader);

        assertThat(reader.snapshotConfiguration()
                        .resolveSchemaCompatibility(writer.snapshotConfiguration())
                        .isCompatibleAsIs())
                .isTrue();
        assertThat(after.getResult(after.add(7L, restored)).toMap())
                .containsEntry("sum", 12L)
                .containsEntry("cents", new BigDecimal("0.07"));
    }

    private static <T> T throughBytes(T value, TypeSerializer<T> writer, TypeSerializer<T> reader) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(64);
        writer.serialize(value, out);
        return reader.deserialize(new DataInputDeserializer(out.getCopyOfBuffer()));
    }
}
