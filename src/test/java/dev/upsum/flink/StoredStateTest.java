package dev.upsum.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.upsum.Aggregator;
import dev.upsum.AggregatorBuilder;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.junit.jupiter.api.Test;

/**
 * What savepoints hold. Each fixture is a serializer snapshot as Flink writes it, then one value, made of the events
 * 10, 20 and 60 with the ids x, y and x. They were written by version 1 and must never change.
 */
class StoredStateTest {
    private static final FlinkAggregate<Event, Summary> SUMMARY = summarizing(Distinct.textIds());
    private static final FlinkAggregate<Event, String> CUSTOM = SortedValues.ofEvents();

    @Test
    void anAccumulatorOfVersionOneIsRestoredAndGoesOn() throws IOException {
        PartialState restored = restore("summary-state", SUMMARY.accumulatorType());
        assertIsTheFixturesSummary(SUMMARY.getResult(restored));

        Summary grown = SUMMARY.getResult(SUMMARY.add(new Event("a", 0, 5, "z"), restored));

        assertThat(List.of(grown.count(), grown.sumAsLong(), grown.distinctCount()))
                .containsExactly(4L, 95L, 3L);
    }

    @Test
    void aCustomAccumulatorOfVersionOneIsRestoredAndGoesOn() throws IOException {
        PartialState restored = restore("custom-state", CUSTOM.accumulatorType());

        assertThat(CUSTOM.getResult(CUSTOM.add(event(15), restored))).isEqualTo("10 15 20 60");
    }

    @Test
    void aSummaryOfVersionOneIsRestored() throws IOException {
        assertIsTheFixturesSummary(restore("summary", FlinkAggregate.summaryType()));
    }

    @Test
    void stateOfOtherStatisticsOrAnotherKindIsIncompatible() throws IOException {
        TypeSerializerSnapshot<PartialState> saved = snapshotIn(new DataInputDeserializer(fixture("summary-state")));

        for (var other : List.of(summarizing(Distinct.textIds().withLog2m(13)), CUSTOM)) {
            assertThat(serializer(other.accumulatorType())
                            .snapshotConfiguration()
                            .resolveSchemaCompatibility(saved)
                            .isIncompatible())
                    .isTrue();
            assertThat(other.accumulatorType()).isNotEqualTo(SUMMARY.accumulatorType());
        }
        assertThat(summarizing(Distinct.textIds()).accumulatorType())
                .isEqualTo(SUMMARY.accumulatorType())
                .hasSameHashCodeAs(SUMMARY.accumulatorType());
    }

    @Test
    void aSnapshotOfALaterVersionIsRefused() {
        assertThatIOException()
                .isThrownBy(() -> new PartialStateSerializer.Saved().readSnapshot(2, new DataInputDeserializer(), null))
                .withMessageContaining("upgrade Upsum");
    }

    @Test
    void everyFlippedBitAndEveryTruncationIsRefused() throws IOException {
        for (FlinkAggregate<Event, ?> aggregate : List.of(SUMMARY, CUSTOM)) {
            byte[] sound = bytesOf(aggregate, aggregate.add(event(7), aggregate.createAccumulator()));
            for (int bit = 0; bit < 8 * sound.length; bit++) {
                byte[] flipped = sound.clone();
                flipped[bit / 8] ^= (byte) (1 << (bit % 8));
                assertIsRefused(aggregate, flipped);
                assertIsRefused(aggregate, Arrays.copyOf(sound, bit / 8));
            }
        }
    }

    @Test
    void aLargeStateSurvivesBeingCopiedBetweenStreams() throws IOException {
        PartialState state = CUSTOM.createAccumulator();
        LongStream.range(0, 50_000).forEach(value -> CUSTOM.add(event(value), state));
        TypeSerializer<PartialState> serializer = serializer(CUSTOM.accumulatorType());
        DataOutputSerializer copy = new DataOutputSerializer(16);

        serializer.copy(new DataInputDeserializer(bytesOf(CUSTOM, state)), copy);

        assertThat(CUSTOM.getResult(serializer.deserialize(new DataInputDeserializer(copy.getCopyOfBuffer()))))
                .isEqualTo(CUSTOM.getResult(state))
                .endsWith(" 49998 49999");
    }

    @Test
    void aCopyIsUntouchedByLaterEventsAndTheOtherWayRound() throws IOException {
        for (FlinkAggregate<Event, ?> aggregate : List.of(SUMMARY, CUSTOM)) {
            TypeSerializer<PartialState> serializer = serializer(aggregate.accumulatorType());
            PartialState live = aggregate.add(event(1), aggregate.createAccumulator());
            Object one = aggregate.getResult(live);
            PartialState stored = serializer.deserialize(new DataInputDeserializer(bytesOf(aggregate, live)));

            for (PartialState original : List.of(live, stored)) {
                PartialState first = serializer.copy(original);
                PartialState second = serializer.copy(original);
                aggregate.add(event(2), first);
                assertThat(aggregate.getResult(original)).isEqualTo(one);
                aggregate.add(event(3), original);
                assertThat(aggregate.getResult(second)).isEqualTo(one);
            }
        }
    }

    private static void assertIsTheFixturesSummary(Summary summary) {
        assertThat(List.of(summary.count(), summary.sumAsLong(), summary.distinctCount()))
                .containsExactly(3L, 90L, 2L);
        assertThat(summary.sampleVariance()).isCloseTo(700, withinPercentage(1e-9));
        assertThat(summary.quantile(0.5)).isCloseTo(20, withinPercentage(1));
    }

    private static void assertIsRefused(FlinkAggregate<Event, ?> aggregate, byte[] damaged) {
        TypeSerializer<PartialState> serializer = serializer(aggregate.accumulatorType());
        assertThatThrownBy(() -> aggregate.getResult(serializer.deserialize(new DataInputDeserializer(damaged))))
                .isInstanceOfAny(IOException.class, IllegalArgumentException.class);
    }

    private static <T> T restore(String name, TypeInformation<T> type) throws IOException {
        DataInputDeserializer in = new DataInputDeserializer(fixture(name));
        TypeSerializerSnapshot<T> saved = snapshotIn(in);
        assertThat(serializer(type)
                        .snapshotConfiguration()
                        .resolveSchemaCompatibility(saved)
                        .isCompatibleAsIs())
                .isTrue();
        T value = saved.restoreSerializer().deserialize(in);
        assertThat(in.available()).isZero();
        return value;
    }

    private static <T> TypeSerializerSnapshot<T> snapshotIn(DataInputDeserializer in) throws IOException {
        return TypeSerializerSnapshot.readVersionedSnapshot(in, StoredStateTest.class.getClassLoader());
    }

    private static byte[] fixture(String name) throws IOException {
        try (InputStream in = StoredStateTest.class.getResourceAsStream("v1/" + name + ".bin")) {
            return in.readAllBytes();
        }
    }

    private static byte[] bytesOf(FlinkAggregate<Event, ?> aggregate, PartialState state) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(16);
        serializer(aggregate.accumulatorType()).serialize(state, out);
        return out.getCopyOfBuffer();
    }

    private static <T> TypeSerializer<T> serializer(TypeInformation<T> type) {
        return type.createSerializer(new SerializerConfigImpl());
    }

    private static FlinkAggregate<Event, Summary> summarizing(Distinct distinct) {
        AggregatorBuilder statistics =
                Aggregator.builder().variance().quantiles().distinct(distinct);
        return FlinkAggregate.summarizing(statistics, Event::value, Event::id);
    }

    private static Event event(long value) {
        return new Event("a", 0, value, "x");
    }
}
