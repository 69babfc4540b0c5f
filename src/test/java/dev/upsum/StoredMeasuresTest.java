package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.flush.Flusher;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Measures are stored by name, so that a service can change which it keeps. */
class StoredMeasuresTest {
    private static final Measure<Call, Long> TOKENS = Measure.sumLong("tokens", Call::tokens);
    private static final Measure<Call, BigDecimal> COST = Measure.sumDecimal("cost", 2, Call::cost);
    private static final Measure<Call, Long> USERS = Measure.distinctText("users", Call::user);

    private static <R> SnapshotCodec<String, R> codec(Aggregate<?, ?, R> aggregate) {
        return SnapshotCodec.of(KeyCodec.strings(), aggregate);
    }

    private static byte[] stored(Aggregate<Call, ?, Totals> aggregate) {
        CustomAggregator<String, Call, Totals> one = Aggregator.builder().buildCustom(aggregate);
        one.offer("a", Call.PLAIN);
        return codec(aggregate).toBytes(one.drain());
    }

    @ParameterizedTest
    @EnumSource(MeasureSet.class)
    void measuresThatWereAddedSinceAreEmptyAndCarryOn(MeasureSet set) {
        CustomAggregator<String, Call, Totals> now = Aggregator.builder().buildCustom(set.aggregate());
        Totals empty = now.get("a");

        now.merge(codec(set.aggregate()).fromBytes(stored(Aggregates.allOf(TOKENS))));
        Totals loaded = now.get("a");
        now.offer("a", Call.PLAIN);

        assertThat(List.of(loaded.count(), loaded.get(TOKENS))).containsExactly(1L, 7L);
        assertThat(set.measures())
                .filteredOn(measure -> !measure.name().equals("tokens"))
                .allMatch(measure -> loaded.get(measure).equals(empty.get(measure)));
        assertThat(now.get("a").toMap()).containsEntry("tokens", 14L).containsEntry("least", 7L);
    }

    @Test
    void aStateWithBytesLeftOverIsRefused() {
        assertRefusesOneMoreByte(MeasureSet.FLAT.aggregate());
    }

    private static <S> void assertRefusesOneMoreByte(Aggregate<Call, S, Totals> measures) {
        StateCodec<S> codec = measures.codec().orElseThrow();
        byte[] bytes = codec.toBytes(measures.add(measures.create(), Call.PLAIN));

        assertThatIllegalArgumentException().isThrownBy(() -> codec.fromBytes(Arrays.copyOf(bytes, bytes.length + 1)));
    }

    @Test
    void theOrderOfMeasuresIsNotStored() {
        assertThat(stored(Aggregates.allOf(TOKENS, COST, USERS)))
                .isEqualTo(stored(Aggregates.allOf(USERS, TOKENS, COST)));
    }

    @Test
    void aMeasureThatTheReaderLacksIsRefusedUnlessItIsDropped() {
        byte[] bytes = stored(Aggregates.allOf(TOKENS, COST, USERS));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> codec(Aggregates.allOf(TOKENS, Measure.dropped("users")))
                        .fromBytes(bytes))
                .withMessageContaining("Measure.dropped(\"cost\")");
        assertThat(codec(Aggregates.allOf(TOKENS, Measure.dropped("users"), Measure.dropped("cost")))
                        .fromBytes(bytes)
                        .total())
                .hasToString("Totals[count=1, tokens=7]");
    }

    @Test
    void theSameNameWithAnotherKindOrOtherSettingsIsRefused() {
        List<Measure<Call, ?>> kinds = List.of(
                Measure.countIf("m", Call::failed),
                Measure.sumLong("m", Call::tokens),
                Measure.sumDecimal("m", 2, Call::cost),
                Measure.sumDecimal("m", 3, Call::cost),
                Measure.maxLong("m", Call::tokens),
                Measure.minLong("m", Call::tokens),
                Measure.first("m", Call::price, Call::time),
                Measure.last("m", Call::price, Call::time),
                Measure.summary("m", Aggregator.builder().quantiles(), Call::millis),
                Measure.summary("m", Aggregator.builder().quantiles(0.02), Call::millis),
                Measure.distinctText("m", Call::user),
                Measure.distinctText("m", 12, Call::user),
                Measure.distinctLong("m", Call::tokens),
                Measure.of("m", Aggregates.joining(",", 9), Call::path),
                Measure.of("m", Aggregates.joining(";", 9), Call::path));
        for (Measure<Call, ?> written : kinds) {
            Aggregate<Call, ?, Totals> writer = Aggregates.allOf(written);
            byte[] bytes = stored(writer);
            kinds.stream().filter(read -> !read.equals(written)).forEach(read -> {
                Aggregate<Call, ?, Totals> reader = Aggregates.allOf(read);
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> codec(reader).fromBytes(bytes))
                        .withMessageContaining("\"m\" as");
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> Aggregator.builder()
                                .<String, Call, Totals>buildCustom(reader)
                                .merge(codec(writer).fromBytes(bytes)));
            });
        }
    }

    @Test
    void aCustomMeasureWithNoCodecIsNamed() {
        Aggregate<Call, ?, Totals> all = Aggregates.allOf(TOKENS, Measure.of("paths", Aggregates.list(9), Call::path));

        assertThat(all.codec()).isEmpty();
        assertThatIllegalArgumentException().isThrownBy(() -> codec(all)).withMessageContaining("\"paths\"");
    }

    @Test
    void measuresInsideAMeasureAreStoredByNameToo() {
        byte[] bytes = stored(Aggregates.allOf(Measure.of("inner", Aggregates.allOf(TOKENS), (Call call) -> call)));
        Measure<Call, Totals> more = Measure.of("inner", Aggregates.allOf(COST, TOKENS), call -> call);

        assertThat(codec(Aggregates.allOf(more)).fromBytes(bytes).total().get(more))
                .hasToString("Totals[count=1, cost=0.00, tokens=7]");
    }

    @Test
    void theExampleInTheSpecificationIsWhatIsWritten() {
        String payload =
                "04 06 737472696e67 00 23 02 04 636f7374 0d 73756d446563696d616c283229 06 746f6b656e73 07 73756d4c6f6e67 01 00 01 61 01 01 19 01 07";

        assertThat(stored(Aggregates.allOf(TOKENS, COST)))
                .isEqualTo(StoredSamples.framed(HexFormat.of().parseHex(payload.replace(" ", ""))));
    }

    @Test
    void aSpoolOutlivesAnAddedMeasureAndIsRefusedWithoutOneOfItsOwn(@TempDir Path spool) {
        TimeBuckets hours = TimeBuckets.of(Duration.ofHours(1));
        KeyCodec<Bucket<String>> keys = KeyCodec.bucketed(KeyCodec.strings());
        Aggregate<Call, ?, Totals> first = Aggregates.allOf(TOKENS, COST);
        CustomTimeSeries<String, Call, Totals> before = Aggregator.builder().buildTimeSeries(hours, first);
        before.offer("a", Call.PLAIN, Instant.EPOCH);
        Flusher.builder(before, batch -> {
                    throw new UncheckedIOException(new IOException("down"));
                })
                .spoolTo(spool, SnapshotCodec.of(keys, first))
                .closeWithin(Duration.ofMillis(500))
                .start()
                .close();
        List<Snapshot<Bucket<String>, Totals>> delivered = new CopyOnWriteArrayList<>();
        Consumer<Aggregate<Call, ?, Totals>> restart = aggregate -> Flusher.builder(
                        Aggregator.builder().<String, Call, Totals>buildTimeSeries(hours, aggregate),
                        batch -> delivered.add(batch.snapshot()))
                .spoolTo(spool, SnapshotCodec.of(keys, aggregate))
                .start()
                .close();

        assertThatExceptionOfType(UncheckedIOException.class)
                .isThrownBy(() -> restart.accept(Aggregates.allOf(TOKENS)))
                .withMessageContaining("\"cost\"");
        restart.accept(Aggregates.allOf(USERS, COST, TOKENS));

        assertThat(delivered).hasSize(1);
        assertThat(delivered.get(0).asMap().get(new Bucket<>("a", Instant.EPOCH)))
                .hasToString("Totals[count=1, users=0, cost=0.25, tokens=7]");
    }
}
