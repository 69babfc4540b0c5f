package dev.upsum.benchmarks.quantiles;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;

/** A day in an in-memory DuckDB table. */
public final class DuckTable implements AutoCloseable {
    private final Connection connection = DriverManager.getConnection("jdbc:duckdb:");
    private final PreparedStatement exact;
    private final PreparedStatement approximate;
    private final double ingestMillis;

    public DuckTable(Day day) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute("CREATE TABLE events (millis BIGINT NOT NULL, value DOUBLE NOT NULL)");
        }
        Stopwatch watch = new Stopwatch();
        try (DuckDBAppender rows = connection.unwrap(DuckDBConnection.class).createAppender("events")) {
            day.forEach(
                    watch,
                    (millis, value) ->
                            rows.beginRow().append(millis).append(value).endRow());
        }
        ingestMillis = watch.millis();
        try (Statement statement = connection.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM events")) {
            count.next();
            day.checkNothingWasLost(count.getLong(1));
        }
        exact = prepare("quantile_cont");
        approximate = prepare("approx_quantile");
    }

    double ingestMillis() {
        return ingestMillis;
    }

    private PreparedStatement prepare(String function) throws SQLException {
        return connection.prepareStatement("SELECT count(*), avg(value), " + function
                + "(value, [0.9, 0.95, 0.99, 0.9999]) FROM events WHERE millis >= ? AND millis < ?");
    }

    Answer exact(Instant from, Instant to) throws SQLException {
        return ask(exact, from, to);
    }

    public Answer approximate(Instant from, Instant to) throws SQLException {
        return ask(approximate, from, to);
    }

    private static Answer ask(PreparedStatement query, Instant from, Instant to) throws SQLException {
        query.setLong(1, from.toEpochMilli());
        query.setLong(2, to.toEpochMilli());
        try (ResultSet row = query.executeQuery()) {
            row.next();
            Object[] list = (Object[]) row.getArray(3).getArray();
            double[] quantiles = new double[list.length];
            for (int i = 0; i < list.length; i++) {
                quantiles[i] = ((Number) list[i]).doubleValue();
            }
            return new Answer(row.getLong(1), row.getDouble(2), quantiles);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
