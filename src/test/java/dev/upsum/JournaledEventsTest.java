package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.measures.AllOf;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import dev.upsum.internal.table.SpelledEvent;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Recovery checks the words of each event. To refuse a real one would lose a journal, and to take a false one would spoil a row. */
class JournaledEventsTest {
    private static final BigDecimal MOST = new BigDecimal("9".repeat(29) + "." + "9".repeat(9));
    private static final long[] WORDS = {
        0, 1, 2, -1, Long.MIN_VALUE, Long.MAX_VALUE, Double.doubleToLongBits(Double.NaN)
    };

    static List<Measure<Call, ?>> measures() {
        return MeasureSet.SKETCHES.measures();
    }

    private static Stream<Call> calls() {
        Random random = new Random(1);
        return Stream.concat(
                Stream.of(
                        new Call(true, Long.MAX_VALUE, MOST, 0, "", Double.MAX_VALUE, Instant.MAX, null),
                        new Call(true, Long.MIN_VALUE, MOST.negate(), -1, null, -0.0, Instant.MIN, null)),
                Stream.generate(() -> Call.random(random)).limit(200));
    }

    @Test
    void everyRealEventPasses() {
        AllOf<?, Totals> all = AllOf.from(MeasureSet.EXACT.aggregate());

        assertThat(calls()).allMatch(call -> all.type.format.isEvent(spelled(all, call), SpelledEvent.FROM));
    }

    @ParameterizedTest
    @MethodSource("measures")
    void anEventWithAChangedWordIsRefusedOrMakesARowThatCanBeStored(Measure<Call, ?> measure) {
        AllOf<?, Totals> one = AllOf.from(Aggregates.allOf(measure));
        RowFormat format = one.type.format;
        StateCodec<Row> codec = one.codec().orElseThrow();
        calls().limit(20).forEach(call -> {
            for (int at = 0; at < one.events.words; at++) {
                for (long word : WORDS) {
                    long[] event = spelled(one, call);
                    event[SpelledEvent.FROM + at] = word;
                    if (format.isEvent(event, SpelledEvent.FROM)) {
                        Row row = format.newRow();
                        Object[] prepared = format.prepare(row.words, 0, row.refs, 0, event, SpelledEvent.FROM, null);
                        format.add(row.words, 0, row.refs, 0, event, SpelledEvent.FROM, null, prepared);
                        assertThat(one.finish(codec.fromBytes(codec.toBytes(row))))
                                .isEqualTo(one.finish(row));
                    }
                }
            }
        });
    }

    private static long[] spelled(AllOf<?, Totals> measures, Call call) {
        SpelledEvent event = new SpelledEvent(measures.events.words, false);
        measures.events.spell(call, event);
        return event.words;
    }
}
