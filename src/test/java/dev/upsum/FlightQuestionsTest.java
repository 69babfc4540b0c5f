package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Each kind of question about the flights that left, against DuckDB. */
class FlightQuestionsTest {
    // New York was four hours behind UTC throughout October 2013.
    private static final ZoneId NEW_YORK = ZoneId.of("America/New_York");
    private static final String FLIGHTS = """
            WITH flights AS (SELECT *, epoch_ms(epoch_millis - 4 * 3600000)::DATE AS day
              FROM read_csv(?, delim = '\t', header = true) WHERE dep_delay_min IS NOT NULL)
            """;
    private static final Instant NOON = Instant.parse("2013-10-15T16:00:00Z");

    private record Flight(Instant time, String origin, String dest, String tail, long delay, long miles) {}

    private final List<Flight> flights = SharedData.table("flights/october.tsv").stream()
            .filter(row -> !row.get("dep_delay_min").isEmpty())
            .map(row -> new Flight(
                    Instant.ofEpochMilli(Long.parseLong(row.get("epoch_millis"))),
                    row.get("origin"),
                    row.get("dest"),
                    row.get("tailnum"),
                    Long.parseLong(row.get("dep_delay_min")),
                    Long.parseLong(row.get("distance_miles"))))
            .toList();

    /** The two columns of a query, in its order. */
    private static Map<String, Long> ask(String sql) throws SQLException {
        Map<String, Long> answer = new LinkedHashMap<>();
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                PreparedStatement query = duck.prepareStatement(FLIGHTS + sql)) {
            query.setString(1, SharedData.path("flights/october.tsv").toString());
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    answer.put(rows.getString(1), rows.getLong(2));
                }
            }
        }
        assertThat(answer).isNotEmpty();
        return answer;
    }

    private static long count(String condition) throws SQLException {
        return ask("SELECT '', count(*) FROM flights WHERE " + condition).get("");
    }

    private TimeSeriesAggregator<String> delaysByHourAndDestination(AggregatorBuilder builder) {
        TimeSeriesAggregator<String> delays = builder.clock(() -> NOON).buildTimeSeries(TimeBuckets.hours(NEW_YORK));
        Race.forEach(flights, flight -> delays.at(flight.time).offer(flight.dest, flight.delay));
        return delays;
    }

    private static <K> Map<String, Long> sums(Snapshot<K, Summary> snapshot, Function<K, String> name) {
        return snapshot.rollUp(name).asMap().entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, row -> row.getValue().sumAsLong()));
    }

    @Test
    void heavyHittersOfEachOriginAddUpOverItsDays() throws SQLException {
        Measure<Flight, List<Frequent<String>>> destinations =
                Measure.of("destinations", Aggregates.mostFrequent(40), Flight::dest);
        Measure<Flight, List<Frequent<String>>> aircraft =
                Measure.of("aircraft", Aggregates.heaviest(400, Flight::tail, Flight::miles), flight -> flight);
        CustomTimeSeries<String, Flight, Totals> daily = Aggregator.builder()
                .buildTimeSeries(TimeBuckets.days(NEW_YORK), Aggregates.allOf(destinations, aircraft));

        Race.forEach(flights, flight -> daily.offer(flight.origin, flight, flight.time));

        Totals kennedy = daily.snapshot(Instant.MIN, Instant.MAX, "JFK"::equals).total();
        FrequentItemsTest.assertBoundsHold(
                kennedy.get(destinations),
                ask("SELECT dest, count(*) FROM flights WHERE origin = 'JFK' GROUP BY 1"),
                40);
        FrequentItemsTest.assertBoundsHold(
                kennedy.get(aircraft),
                ask("SELECT tailnum, sum(distance_miles) FROM flights WHERE origin = 'JFK' GROUP BY 1"),
                400);
    }

    @Test
    void theBusiestAircraftTieInAscendingOrder() throws SQLException {
        Aggregator<String> trips = Aggregator.builder().build();
        Race.forEach(flights, flight -> trips.increment(flight.tail));

        assertThat(trips.top(300, Summary::count).stream()
                        .map(row -> Map.entry(row.getKey(), row.getValue().count())))
                .containsExactlyElementsOf(
                        ask("SELECT tailnum, count(*) FROM flights GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 300")
                                .entrySet());
    }

    @Test
    void slicesRatesAndClosedBuckets() throws SQLException {
        TimeSeriesAggregator<String> delays = delaysByHourAndDestination(Aggregator.builder());
        String sums = "SELECT dest, sum(dep_delay_min) FROM flights WHERE %s GROUP BY 1";
        long noon = NOON.toEpochMilli();

        assertThat(sums(delays.snapshot(NOON, Instant.MAX, dest -> dest.startsWith("S")), dest -> dest))
                .isEqualTo(ask(sums.formatted("dest LIKE 'S%' AND epoch_millis >= " + noon)));
        // The bucket that starts at noon is counted whole.
        assertThat(delays.ratePerSecond("ATL", Duration.ofDays(7)))
                .isCloseTo(
                        count("dest = 'ATL' AND epoch_millis - " + noon + " BETWEEN -604800000 AND 3599999")
                                / 604_800.0,
                        withinPercentage(1e-6));
        assertThat(sums(delays.drainBefore(NOON.plusSeconds(1800)), Bucket::key))
                .isEqualTo(ask(sums.formatted("epoch_millis < " + noon)));
        assertThat(sums(delays.drain(), Bucket::key)).isEqualTo(ask(sums.formatted("epoch_millis >= " + noon)));
    }

    @Test
    void flightsOnTime() throws SQLException {
        Summary exact = delaysByHourAndDestination(Aggregator.builder().exactQuantiles(30_000))
                .drain()
                .total();
        Summary sketch = delaysByHourAndDestination(Aggregator.builder().quantiles())
                .drain()
                .total();

        for (int minutes : new int[] {-5, 0, 15, 180}) {
            double slack = Math.abs(minutes) / 100.0;
            assertThat(exact.countAtMost(minutes)).isEqualTo(count("dep_delay_min <= " + minutes));
            assertThat(sketch.countAtMost(minutes))
                    .isBetween(
                            count("dep_delay_min <= " + (minutes - slack)),
                            count("dep_delay_min <= " + (minutes + slack)));
        }
    }

    @Test
    void hoursRegroupIntoSundayWeeksAndBillingMonths() throws SQLException {
        Snapshot<Bucket<String>, Summary> hourly =
                delaysByHourAndDestination(Aggregator.builder()).drain();
        Function<Bucket<String>, String> name = bucket -> bucket.key() + LocalDate.ofInstant(bucket.start(), NEW_YORK);

        assertThat(sums(TimeBuckets.weeks(NEW_YORK, DayOfWeek.SUNDAY).regroup(hourly), name))
                .isEqualTo(
                        ask("SELECT dest || (day - dayofweek(day)::INT), sum(dep_delay_min) FROM flights GROUP BY 1"));
        assertThat(sums(TimeBuckets.months(NEW_YORK, 15).regroup(hourly), name))
                .isEqualTo(
                        ask(
                                "SELECT dest || (date_trunc('month', day - 14)::DATE + 14), sum(dep_delay_min) FROM flights GROUP BY 1"));
    }
}
