package dev.upsum.postgres;

import static dev.upsum.Prerequisites.require;

import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.fixtures.ThrowawayPostgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import javax.sql.DataSource;

/** An empty schema for one test, in a cluster that all tests share. */
public final class TestDatabase {
    private static ThrowawayPostgres cluster;
    private static boolean hllCreated;
    private static int schemas;

    public final String url;
    public final DataSource dataSource;

    TestDatabase(String url) {
        this.url = url;
        this.dataSource = ThrowawayPostgres.dataSource(url);
    }

    static synchronized ThrowawayPostgres cluster() {
        if (cluster == null) {
            require(ThrowawayPostgres.programs().isPresent(), ThrowawayPostgres.MISSING);
            cluster = ThrowawayPostgres.create("fsync = off", "jit = off");
        }
        return cluster;
    }

    /** In a database without the hll extension. */
    public static TestDatabase plain() {
        return newSchemaIn("postgres");
    }

    /** The extension is in the schema {@code ext}, which is off the search path. */
    static synchronized TestDatabase withHll() {
        if (!hllCreated) {
            TestDatabase admin = named("postgres");
            require(
                    !admin.rows("SELECT 1 FROM pg_available_extensions WHERE name = 'hll'")
                            .isEmpty(),
                    "PostgreSQL's hll extension is not installed; on Debian, install postgresql-15-hll");
            admin.execute("CREATE DATABASE with_hll");
            named("with_hll").execute("CREATE SCHEMA ext; CREATE EXTENSION hll SCHEMA ext");
            hllCreated = true;
        }
        return newSchemaIn("with_hll");
    }

    static TestDatabase named(String database) {
        return new TestDatabase(cluster().url(database));
    }

    private static synchronized TestDatabase newSchemaIn(String database) {
        String schema = "test" + ++schemas;
        TestDatabase fresh = new TestDatabase(cluster().url(database) + "&currentSchema=" + schema);
        fresh.execute("CREATE SCHEMA " + schema);
        return fresh;
    }

    /** The same schema, with more of the driver's settings, which win over earlier ones. */
    TestDatabase with(String settings) {
        return new TestDatabase(url + "&" + settings);
    }

    /** For a test that makes many calls, as each new connection takes milliseconds. */
    public HikariDataSource pool() {
        HikariDataSource pool = new HikariDataSource();
        pool.setDataSource(dataSource);
        pool.setMinimumIdle(0);
        return pool;
    }

    String schema() {
        return value("SELECT current_schema");
    }

    /** A new role that may use this schema and nothing in it. */
    TestDatabase asNewRole(String name) {
        String role = schema() + "_" + name;
        execute("CREATE ROLE %1$s LOGIN PASSWORD '%1$s'; GRANT USAGE ON SCHEMA %2$s TO %1$s".formatted(role, schema()));
        return with("user=" + role + "&password=" + role);
    }

    public void execute(String sql) {
        try (Connection connection = dataSource.getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Each row as its values, joined by bars. */
    public List<String> rows(String sql) {
        try (Connection connection = dataSource.getConnection();
                Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<String> rows = new ArrayList<>();
            while (result.next()) {
                StringJoiner row = new StringJoiner("|");
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(result.getString(i));
                }
                rows.add(row.toString());
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public String value(String sql) {
        return rows(sql).get(0);
    }

    void awaitTrue(String query) throws InterruptedException {
        while (!value(query).equals("t")) {
            Thread.sleep(10);
        }
    }
}
