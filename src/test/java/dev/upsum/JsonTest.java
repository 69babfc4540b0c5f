package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.upsum.flush.Flusher;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a mapper with no set-up writes. */
class JsonTest {
    private static final ObjectMapper JACKSON = new ObjectMapper();

    private static void assertJson(Object value, String expected) throws JsonProcessingException {
        assertThat(JACKSON.writeValueAsString(value))
                .isEqualTo(expected.replace('\'', '"').replaceAll("\n *", ""));
    }

    @Test
    void aSummaryHasWhatItKeepsWithNullForWhatHasNoValue() throws JsonProcessingException {
        Aggregator<String> all = Aggregator.builder()
                .variance()
                .last()
                .distinct(Distinct.values())
                .quantiles()
                .clock(InstantSource.fixed(Instant.EPOCH))
                .build();
        all.offer("one", 2.5);

        assertJson(all.get("one"), """
                {'count':1,'sum':2.5,'min':2.5,'max':2.5,'mean':2.5,'sampleVariance':null,'sampleStdDev':null,'lastValue':2.5,
                'lastTime':'1970-01-01T00:00:00Z','distinctEstimate':1,'p50':2.5,'p90':2.5,'p95':2.5,'p99':2.5,'p999':2.5}""");
        assertJson(all.get("none"), """
                {'count':0,'sum':0,'min':null,'max':null,'mean':null,'sampleVariance':null,'sampleStdDev':null,'lastValue':null,
                'lastTime':null,'distinctEstimate':0,'p50':null,'p90':null,'p95':null,'p99':null,'p999':null}""");
        assertJson(all.get("none").statistics(), """
                {'hasVariance':true,'hasLast':true,'distinct':'values in hll(11,5,-1,1)','quantileError':0.01,'hasExactQuantiles':false}""");
    }

    @Test
    void aFrequentItemHasItsBounds() throws JsonProcessingException {
        CustomAggregator<String, String, List<Frequent<String>>> pages =
                Aggregator.builder().buildCustom(Aggregates.mostFrequent(1));
        List.of("a", "b", "b").forEach(page -> pages.offer("site", page));

        assertJson(pages.get("site"), "[{'item':'b','atLeast':2,'atMost':3}]");
    }

    @Test
    void aWholeSumKeepsEveryDigit() {
        LongAggregator sums = Aggregator.builder().buildForLongKeys();
        sums.offer(1, Long.MAX_VALUE);
        sums.offer(1, Long.MAX_VALUE);

        assertThat(sums.get(1).toMap().get("sum")).hasToString("18446744073709551614");
    }

    @Test
    void aSnapshotOfMeasuresHasRowsAndAnOverflow() throws JsonProcessingException {
        CustomTimeSeries<String, Call, Totals> hourly = Aggregator.builder()
                .maxKeys(1, WhenFull.FOLD)
                .buildTimeSeries(
                        TimeBuckets.of(Duration.ofHours(1)),
                        Aggregates.allOf(
                                Measure.sumDecimal("cost", 3, Call::cost),
                                Measure.sumDecimal("refund", 9, Call::cost).where(Call::failed),
                                Measure.maxLong("count", Call::tokens).where(Call::failed),
                                Measure.summary("millis", Aggregator.builder(), Call::millis),
                                Measure.of(
                                        "path", Aggregates.valueAtMax(Comparator.<String>naturalOrder()), Call::path)));
        String row =
                "{'_count':1,'cost':0.250,'refund':0,'count':null,'millis':{'count':1,'sum':20,'min':20.0,'max':20.0,'mean':20.0},'path':'/'}";
        String rows = "{'rows':[{'key':{'key':'a','start':'1970-01-01T00:00:00Z'},'value':" + row + "}],";

        hourly.offer("a", Call.PLAIN, Instant.EPOCH);
        assertJson(hourly.snapshot(), rows + "'overflow':null}");
        hourly.offer("b", Call.PLAIN, Instant.EPOCH);
        assertJson(hourly.snapshot(), rows + "'overflow':" + row + "}");
    }

    @Test
    void keysThatAreTimesAndNestedZerosAreWrittenPlainly() throws JsonProcessingException {
        CustomAggregator<Object, Call, Totals> rows = Aggregator.builder()
                .buildCustom(Aggregates.allOf(Measure.of(
                        "inner",
                        Aggregates.allOf(Measure.sumDecimal("cost", 9, (Call call) -> null)),
                        (Call call) -> call)));
        for (Object time : List.of(Instant.EPOCH, LocalDate.EPOCH)) {
            rows.offer(time, Call.PLAIN);
            assertJson(
                    rows.drain(),
                    "{'rows':[{'key':'" + time
                            + "','value':{'count':1,'inner':{'count':1,'cost':0}}}],'overflow':null}");
        }
    }

    @Test
    void healthHasEveryFigure() throws JsonProcessingException {
        Aggregator<String> one = Aggregator.builder().build();
        one.increment("a");
        JsonNode stats = JACKSON.valueToTree(one.stats());
        assertThat(stats.fieldNames())
                .toIterable()
                .containsExactly("keys", "hotKeys", "skipped", "folded", "expired", "corrections", "bytes");
        assertThat(stats.get("keys").asLong()).isOne();

        try (Flusher<String, Summary> flusher =
                Flusher.builder(one, batch -> {}).every(Duration.ofDays(1)).start()) {
            assertJson(flusher.health(), """
                    {'lastSuccess':null,'lastFailure':null,'deliveredBatches':0,'rowsSetAside':0,'failures':0,'consecutiveFailures':0,
                    'pendingBatches':[],'pendingKeys':0}""");
            flusher.flush();
            assertThat(Instant.parse(JACKSON.valueToTree(flusher.health())
                            .get("lastSuccess")
                            .asText()))
                    .isEqualTo(flusher.health().lastSuccess().orElseThrow());
        }
    }
}
