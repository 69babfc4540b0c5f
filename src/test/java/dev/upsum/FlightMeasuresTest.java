package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** A month of departures by carrier, origin and day, against DuckDB. */
class FlightMeasuresTest {
    private static final ZoneId NEW_YORK = ZoneId.of("America/New_York");
    private static final BigDecimal PER_MINUTE = new BigDecimal("0.0735");

    // New York was four hours behind UTC throughout October 2013. A cancelled flight has only its date.
    private static final String QUERY = """
            SELECT carrier, origin, CAST(epoch_ms(epoch_millis - 4 * 3600000) AS DATE)::VARCHAR AS day,
              count(*) AS count,
              count(*) FILTER (dep_delay_min IS NULL) AS cancelled,
              sum(distance_miles)::BIGINT AS miles,
              coalesce(sum(dep_delay_min) FILTER (dep_delay_min > 15), 0)::BIGINT AS lateMinutes,
              coalesce(sum(air_time_min::DECIMAL(10, 0) * 0.0735::DECIMAL(5, 4)), 0)::DECIMAL(38, 4) AS fuel,
              max(dep_delay_min) FILTER (distance_miles > 1000) AS worstLongHaul,
              min(dep_delay_min) AS earliest,
              first(distance_miles ORDER BY epoch_millis, distance_miles)::DOUBLE AS firstMiles,
              last(distance_miles ORDER BY epoch_millis, distance_miles)::DOUBLE AS lastMiles,
              count(DISTINCT tailnum) AS aircraft,
              string_agg(DISTINCT dest, ',' ORDER BY dest) AS destinations,
              quantile_disc(dep_delay_min, 0.5)::DOUBLE AS median
            FROM (SELECT * REPLACE (coalesce(epoch_millis, epoch_ms(flight_date::TIMESTAMP) + 4 * 3600000) AS epoch_millis)
                  FROM read_csv(?, delim = '\t', header = true))
            GROUP BY ALL""";

    private record Key(String carrier, String origin) {}

    private record Flight(Key key, Instant time, String dest, String tail, Long delay, Long airMinutes, long miles) {
        static Flight of(Map<String, String> row) {
            return new Flight(
                    new Key(row.get("carrier"), row.get("origin")),
                    row.get("epoch_millis").isEmpty()
                            ? LocalDate.parse(row.get("flight_date"))
                                    .atStartOfDay(NEW_YORK)
                                    .toInstant()
                            : Instant.ofEpochMilli(number(row.get("epoch_millis"))),
                    row.get("dest"),
                    row.get("tailnum").isEmpty() ? null : row.get("tailnum"),
                    number(row.get("dep_delay_min")),
                    number(row.get("air_time_min")),
                    number(row.get("distance_miles")));
        }

        private static Long number(String cell) {
            return cell.isEmpty() ? null : Long.valueOf(cell);
        }

        boolean left() {
            return delay != null;
        }

        BigDecimal fuel() {
            return airMinutes == null ? null : PER_MINUTE.multiply(BigDecimal.valueOf(airMinutes));
        }
    }

    @Test
    void everyMeasureOfEveryRowIsDuckDbsAnswer() throws SQLException {
        Measure<Flight, Summary> delays = Measure.summary(
                        "delays", Aggregator.builder().exactQuantiles(100_000), Flight::delay)
                .where(Flight::left);
        Measure<Flight, Set<String>> destinations = Measure.of("destinations", Aggregates.distinct(200), Flight::dest);
        CustomTimeSeries<Key, Flight, Totals> daily = Aggregator.builder()
                .buildTimeSeries(
                        TimeBuckets.days(NEW_YORK),
                        Aggregates.allOf(
                                Measure.countIf("cancelled", flight -> !flight.left()),
                                Measure.sumLong("miles", Flight::miles),
                                Measure.sumLong("lateMinutes", Flight::delay)
                                        .where(flight -> flight.left() && flight.delay > 15),
                                Measure.sumDecimal("fuel", 4, Flight::fuel),
                                Measure.maxLong("worstLongHaul", Flight::delay)
                                        .where(Flight::left)
                                        .where(flight -> flight.miles > 1000),
                                Measure.minLong("earliest", Flight::delay).where(Flight::left),
                                Measure.first("firstMiles", Flight::miles, Flight::time),
                                Measure.last("lastMiles", Flight::miles, Flight::time),
                                Measure.distinctText("aircraft", Flight::tail),
                                destinations,
                                delays));
        List<Flight> flights =
                SharedData.table("flights/october.tsv").stream().map(Flight::of).toList();

        Race.forEach(flights, flight -> daily.offer(flight.key, flight, flight.time));

        Map<Bucket<Key>, Map<String, Object>> found = new HashMap<>();
        daily.drain().asMap().forEach((bucket, totals) -> {
            Map<String, Object> row = new HashMap<>(totals.toMap());
            row.put("destinations", String.join(",", new TreeSet<>(totals.get(destinations))));
            row.put("median", ((Map<?, ?>) row.remove("delays")).get("p50"));
            found.put(bucket, row);
        });
        assertThat(found).hasSizeGreaterThan(900).isEqualTo(duckDbsAnswer());
    }

    private static Map<Bucket<Key>, Map<String, Object>> duckDbsAnswer() throws SQLException {
        Map<Bucket<Key>, Map<String, Object>> answer = new HashMap<>();
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                PreparedStatement query = duck.prepareStatement(QUERY)) {
            query.setString(1, SharedData.path("flights/october.tsv").toString());
            try (ResultSet rows = query.executeQuery()) {
                while (rows.next()) {
                    Map<String, Object> row = new HashMap<>();
                    for (int column = 4; column <= rows.getMetaData().getColumnCount(); column++) {
                        row.put(rows.getMetaData().getColumnLabel(column), rows.getObject(column));
                    }
                    Instant day = LocalDate.parse(rows.getString(3))
                            .atStartOfDay(NEW_YORK)
                            .toInstant();
                    answer.put(new Bucket<>(new Key(rows.getString(1), rows.getString(2)), day), row);
                }
            }
        }
        return answer;
    }
}
