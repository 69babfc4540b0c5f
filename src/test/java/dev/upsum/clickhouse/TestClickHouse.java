package dev.upsum.clickhouse;

import static dev.upsum.Prerequisites.require;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import dev.upsum.KeyCodec;
import dev.upsum.fixtures.ThrowawayServer;
import dev.upsum.store.Faults;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;

/** An empty database for one test, on a server that all tests share. */
final class TestClickHouse implements AutoCloseable {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final AtomicInteger DATABASES = new AtomicInteger();
    private static ThrowawayServer shared;

    final ThrowawayServer server = server();
    final URI address = URI.create("http://127.0.0.1:" + server.port + "/");
    final String database = "test `" + DATABASES.incrementAndGet();
    private final List<Runnable> closers = new ArrayList<>();

    TestClickHouse() {
        send("", "CREATE DATABASE " + Sql.name(database));
    }

    private static synchronized ThrowawayServer server() {
        require(ThrowawayServer.clickHouseProgram().isPresent(), ThrowawayServer.NO_CLICKHOUSE);
        try {
            shared = shared == null ? ThrowawayServer.clickHouse() : shared;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return shared;
    }

    <K> ClickHouseStoreBuilder<K> builder(URI through, String name, KeyCodec<K> keys) {
        return ClickHouseStore.builder(through, name, keys).database(database).credentials("upsum", server.password);
    }

    <K> ClickHouseStoreBuilder<K> builder(String name, KeyCodec<K> keys) {
        return builder(address, name, keys).createTable();
    }

    /** Each row as its values, joined by bars. */
    List<String> rows(String sql) {
        return send("?database=" + URLEncoder.encode(database, UTF_8).replace("+", "%20"), sql)
                .replace('\t', '|')
                .lines()
                .toList();
    }

    private String send(String query, String sql) {
        Headers login = new Headers();
        login.add("Authorization", "Basic " + new Server.Login("upsum", server.password).token());
        HttpResponse<byte[]> answer = forward(query, login, sql.getBytes(UTF_8));
        String text = new String(answer.body(), UTF_8);
        assertThat(answer.statusCode()).as(text).isEqualTo(200);
        return text;
    }

    private HttpResponse<byte[]> forward(String query, Headers headers, byte[] body) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(address + query)).POST(HttpRequest.BodyPublishers.ofByteArray(body));
        Stream.of("Authorization", "Content-Encoding")
                .filter(headers::containsKey)
                .forEach(name -> request.header(name, headers.getFirst(name)));
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                .join();
    }

    static InetSocketAddress anyPort() {
        // Otherwise the JDK's server holds back the body of each answer for 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    URI behind(Faults faults) {
        try {
            return URI.create(
                    "http://127.0.0.1:" + serve(HttpServer.create(anyPort(), 0), exchange -> relay(exchange, faults)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns its port. */
    int serve(HttpServer front, HttpHandler handler) {
        ExecutorService threads = Executors.newCachedThreadPool();
        front.setExecutor(threads);
        front.createContext("/", handler);
        front.start();
        closers.add(() -> front.stop(0));
        closers.add(threads::shutdownNow);
        return front.getAddress().getPort();
    }

    /** What a fault throws drops the connection. */
    void relay(HttpExchange exchange, Faults faults) throws IOException {
        relay(exchange, faults, Integer.MAX_VALUE);
    }

    /** The server gets only the start of the body. */
    void relay(HttpExchange exchange, Faults faults, int mostBytes) throws IOException {
        byte[] whole = exchange.getRequestBody().readAllBytes();
        String text = new String(new GZIPInputStream(new ByteArrayInputStream(whole)).readAllBytes(), UTF_8);
        byte[] body = Arrays.copyOf(whole, Math.min(whole.length, mostBytes));
        String query = "?" + exchange.getRequestURI().getRawQuery();
        try {
            HttpResponse<?> answer =
                    (HttpResponse<?>) faults.pass(text, () -> forward(query, exchange.getRequestHeaders(), body));
            exchange.sendResponseHeaders(answer.statusCode(), 0);
            exchange.getResponseBody().write((byte[]) answer.body());
            exchange.close();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
        send("", "DROP DATABASE " + Sql.name(database));
    }
}
