package dev.upsum.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.upsum.store.StorageException;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** ClickHouse's HTTP interface. Each failure is a {@link StorageException} with no password in it. Thread-safe. */
final class Server {
    /** Ends each row. An error that comes after status 200 is text in the body, which does not end so. */
    private static final String END_OF_ROW = "$";

    private static final int MESSAGE_CHARS = 1_000;
    private static final int USUAL_QUERY_BYTES = 200_000;

    /** What a user's profile must not change: an insert is stored once it is answered, and a result is whole and fresh. */
    private static final Map<String, String> NEEDED = Map.of(
            "async_insert", "0",
            "use_query_cache", "0",
            "read_overflow_mode", "throw",
            "result_overflow_mode", "throw",
            "timeout_overflow_mode", "throw",
            "group_by_overflow_mode", "throw",
            "sort_overflow_mode", "throw",
            "set_overflow_mode", "throw");

    record Login(String user, String password) {
        String token() {
            return Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
        }

        String hiddenIn(String message) {
            return password.isEmpty()
                    ? message
                    : message.replace(token(), "***").replace(password, "***");
        }

        @Override
        public String toString() {
            return user;
        }
    }

    private final HttpClient client;
    private final URI address;
    private final String database;
    private final @Nullable Login login;
    private final Duration timeout;
    private volatile String settings = "";

    Server(HttpClient client, URI address, String database, @Nullable Login login, Duration timeout) {
        this.client = client;
        this.address = address;
        this.database = database;
        this.login = login;
        this.timeout = timeout;
    }

    Duration timeout() {
        return timeout;
    }

    String qualify(String table) {
        return Sql.name(database) + "." + Sql.name(table);
    }

    String database() {
        return database;
    }

    /** A server refuses a setting that it does not know, so it is asked which it has. */
    void learnSettings() {
        String names = NEEDED.keySet().stream().map(Sql::text).collect(joining(", "));
        settings = rows(List.of("name"), "FROM system.settings WHERE name IN (" + names + ")").stream()
                .map(row -> "&" + row[0] + "=" + NEEDED.get(row[0]))
                .collect(joining());
    }

    void execute(String sql) {
        send(sql, new byte[0], line -> false);
    }

    void insert(String table, List<String> columns, RowBinary rows) {
        send(
                "INSERT INTO " + table + " (" + String.join(", ", columns) + ") FORMAT RowBinary\n",
                rows.toBytes(),
                line -> false);
    }

    List<String[]> rows(List<String> columns, String rest) {
        List<String[]> rows = new ArrayList<>();
        select(columns, rest, rows::add);
        return rows;
    }

    /** No value may have a tab or a line break. */
    void select(List<String> columns, String rest, Consumer<String[]> action) {
        String sql =
                "SELECT " + String.join(", ", columns) + ", '" + END_OF_ROW + "' " + rest + " FORMAT TabSeparatedRaw";
        send(sql, new byte[0], line -> {
            String[] row = line.split("\t", -1);
            boolean isRow = row.length == columns.size() + 1 && row[columns.size()].equals(END_OF_ROW);
            if (isRow) {
                action.accept(row);
            }
            return isRow;
        });
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The answer hears of every failure.
    private void send(String sql, byte[] data, Predicate<String> takesLine) {
        try (Answer answer = new Answer(timeout);
                BufferedReader lines = new BufferedReader(new InputStreamReader(answer, UTF_8))) {
            client.sendAsync(request(sql.getBytes(UTF_8), data), answer::subscriberFor)
                    .whenComplete((response, failure) -> {
                        if (failure != null) {
                            answer.onError(failure);
                        }
                    });
            String line = lines.readLine();
            while (line != null && answer.status() == 200 && takesLine.test(line)) {
                line = lines.readLine();
            }
            if (line != null || answer.status() != 200) {
                throw failure("status " + answer.status() + ", and then " + errorFrom(line, lines), null);
            }
        } catch (IOException e) {
            throw failure(String.valueOf(e.getMessage()), e);
        }
    }

    private HttpRequest request(byte[] sql, byte[] data) throws IOException {
        String longer = sql.length > USUAL_QUERY_BYTES ? "&max_query_size=" + (sql.length + 1) : "";
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address + "?database="
                        + URLEncoder.encode(database, UTF_8).replace("+", "%20") + settings + longer))
                .version(HttpClient.Version.HTTP_1_1)
                .timeout(timeout)
                .header("Content-Encoding", "gzip")
                .POST(HttpRequest.BodyPublishers.ofByteArray(framed(sql, data)));
        if (login != null) {
            request.header("Authorization", "Basic " + login.token());
        }
        return request.build();
    }

    /** Old servers run as much of a plain request as has arrived, but refuse gzip that is cut short. So it need compress nothing. */
    private static byte[] framed(byte[] sql, byte[] data) throws IOException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(body) {
            {
                def.setLevel(Deflater.NO_COMPRESSION);
            }
        }) {
            gzip.write(sql);
            gzip.write(data);
        }
        return body.toByteArray();
    }

    private static String errorFrom(@Nullable String first, BufferedReader lines) {
        StringBuilder error = new StringBuilder();
        try {
            for (String line = first; line != null && error.length() < MESSAGE_CHARS; line = lines.readLine()) {
                error.append(line).append(' ');
            }
        } catch (IOException e) {
            // Newer servers break the connection after an error's text.
            error.append(e.getMessage());
        }
        return error.isEmpty() ? "nothing" : error.toString().strip();
    }

    private StorageException failure(String reason, @Nullable Throwable cause) {
        String told = login == null ? reason : login.hiddenIn(reason);
        return new StorageException(
                "ClickHouse at " + address + " failed: " + told.substring(0, Math.min(told.length(), MESSAGE_CHARS)),
                cause);
    }
}
