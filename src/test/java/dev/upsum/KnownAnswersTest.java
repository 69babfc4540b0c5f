package dev.upsum;

import static java.lang.Double.parseDouble;
import static java.lang.Integer.parseInt;
import static java.lang.Long.parseLong;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Real data, offered from several threads, against answers that were computed elsewhere. */
@Tag("optimized")
class KnownAnswersTest {
    private static final ZoneId NEW_YORK = ZoneId.of("America/New_York");

    private record Flight(Instant departure, String carrier, String origin, String aircraft, long delay) {}

    private static List<Flight> flights() {
        return SharedData.table("flights/october.tsv").stream()
                .filter(row -> !row.get("dep_delay_min").isEmpty())
                .map(row -> new Flight(
                        Instant.ofEpochMilli(parseLong(row.get("epoch_millis"))),
                        row.get("carrier"),
                        row.get("origin"),
                        row.get("tailnum").isEmpty() ? null : row.get("tailnum"),
                        parseLong(row.get("dep_delay_min"))))
                .toList();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void flightsByCarrierMatchPostgres(boolean exact) {
        AggregatorBuilder builder = Aggregator.builder().variance().distinct(Distinct.textIds());
        Aggregator<String> delays = (exact ? builder.exactQuantiles(30_000) : builder.quantiles()).build();
        Race.forEach(flights(), flight -> delays.offerWithId(flight.carrier, (double) flight.delay, flight.aircraft));

        assertThat(SharedData.table("flights/by-carrier.tsv"))
                .hasSize(delays.snapshot().size())
                .allSatisfy(row -> {
                    Summary summary = delays.get(row.get("carrier"));
                    assertTotals(summary, row);
                    assertClose(summary.sampleVariance(), row.get("variance"), 1e-12);
                    assertClose(summary.quantile(0.5), row.get("p50"), exact ? 0 : 0.01);
                    assertClose(summary.quantile(0.99), row.get("p99"), exact ? 0 : 0.01);
                    if (exact) {
                        assertClose(summary.interpolatedQuantile(0.99), row.get("p99_interpolated"), 1e-12);
                    }
                    assertClose((double) summary.distinctCount(), row.get("aircraft"), 0.05);
                    assertThat(HexFormat.of().formatHex(summary.hllBytes())).isEqualTo(row.get("aircraft_hll"));
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void flightsByOriginAndLocalDayMatchPostgres(boolean hourly) {
        TimeSeriesAggregator<String> delays = Aggregator.builder()
                .exactQuantiles(30_000)
                .buildTimeSeries(hourly ? TimeBuckets.hours(NEW_YORK) : TimeBuckets.days(NEW_YORK));
        List<Flight> flights = flights();
        Race.forEach(flights, flight -> delays.at(flight.departure).offer(flight.origin, flight.delay));

        List<Map<String, String>> expected = SharedData.table("flights/by-origin-and-day.tsv");
        assertThat(expected).isNotEmpty().allSatisfy(row -> {
            LocalDate day = LocalDate.parse(row.get("new_york_day"));
            Summary summary = delays.get(
                    row.get("origin"),
                    day.atStartOfDay(NEW_YORK).toInstant(),
                    day.plusDays(1).atStartOfDay(NEW_YORK).toInstant());
            assertTotals(summary, row);
            assertClose(summary.interpolatedQuantile(0.9), row.get("p90_interpolated"), 1e-12);
        });
        Snapshot<String, Summary> daily =
                delays.drain().rollUp(bucket -> bucket.key() + LocalDate.ofInstant(bucket.start(), NEW_YORK));
        assertThat(expected)
                .hasSize(daily.size())
                .allSatisfy(row -> assertTotals(daily.asMap().get(row.get("origin") + row.get("new_york_day")), row));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "2", "3", "10", "20", "10000-unique-keys", "boundaries", "dot", "short", "shortest"})
    void stationTemperaturesMatchTheBillionRowChallenge(String sample) {
        Aggregator<String> stations = Aggregator.builder().build();
        Race.forEach(SharedData.lines("1brc/measurements-" + sample + ".txt"), line -> {
            int separator = line.lastIndexOf(';');
            stations.offer(line.substring(0, separator), parseDouble(line.substring(separator + 1)));
        });
        String report = new TreeMap<>(stations.snapshot().asMap())
                .entrySet().stream()
                        .map(station -> station.getKey() + "=" + minMeanMax(station.getValue()))
                        .collect(joining(", ", "{", "}"));
        assertThat(SharedData.lines("1brc/measurements-" + sample + ".out")).containsExactly(report);
    }

    private static String minMeanMax(Summary summary) {
        return tenths(summary.min()) + "/" + tenths(summary.mean()) + "/" + tenths(summary.max());
    }

    private static double tenths(double value) {
        return (double) Math.round(value * 10) / 10;
    }

    @Test
    void meansAndDeviationsMatchTheCertifiedValuesOfNist() {
        assertThat(SharedData.table("nist-strd/certified.tsv")).isNotEmpty().allSatisfy(row -> {
            Aggregator<String> data = Aggregator.builder().variance().build();
            String name = row.get("dataset");
            Race.forEach(SharedData.lines("nist-strd/" + name + ".txt"), line -> data.offer(name, parseDouble(line)));
            assertThat(data.get(name).count()).isEqualTo(parseLong(row.get("n")));
            assertClose(data.get(name).mean(), row.get("mean"), 1e-14);
            // Parsing NumAcc3 to doubles already moves its deviation by 4e-10.
            assertClose(
                    data.get(name).sampleStdDev(), row.get("sample_stddev"), name.equals("NumAcc3") ? 5e-10 : 1e-13);
        });
    }

    @Test
    void hllBytesMatchThePostgresExtension() {
        assertThat(SharedData.table("hll/sketches.tsv"))
                .filteredOn(row -> !row.get("regwidth").equals("6"))
                .isNotEmpty()
                .allSatisfy(KnownAnswersTest::assertSketch);
    }

    private static void assertSketch(Map<String, String> row) {
        String type = row.get("input_type");
        Distinct ids = type.equals("text")
                ? Distinct.textIds()
                : type.equals("integer") ? Distinct.intIds() : Distinct.longIds();
        LongAggregator visitors = Aggregator.builder()
                .distinct(ids.withLog2m(parseInt(row.get("log2m")))
                        .withRegisterWidth(parseInt(row.get("regwidth")))
                        .withExplicitThreshold(parseInt(row.get("expthresh")))
                        .withSparse(row.get("sparseon").equals("1")))
                .buildForLongKeys();
        long last = parseLong(row.get("last"));
        Race.run(4, thread -> {
            for (long id = parseLong(row.get("first")) + thread; id <= last; id += 4) {
                if (type.equals("text")) {
                    visitors.offerWithId(0, 1, Long.toString(id));
                } else {
                    visitors.offerWithId(0, 1, id);
                }
            }
        });
        assertThat(HexFormat.of().formatHex(visitors.get(0).hllBytes())).isEqualTo(row.get("hex"));
        assertThat((double) visitors.get(0).distinctCount())
                .isCloseTo(parseDouble(row.get("cardinality")), within(1.0));
    }

    private static void assertTotals(Summary summary, Map<String, String> row) {
        assertThat(summary)
                .returns(parseLong(row.get("count")), Summary::count)
                .returns(parseLong(row.get("sum")), Summary::sumAsLong)
                .returns(parseDouble(row.get("min")), Summary::min)
                .returns(parseDouble(row.get("max")), Summary::max);
    }

    private static void assertClose(double actual, String cell, double relativeError) {
        double expected = parseDouble(cell);
        assertThat(actual).isCloseTo(expected, within(Math.abs(expected) * relativeError));
    }
}
