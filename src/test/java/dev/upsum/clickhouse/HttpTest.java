package dev.upsum.clickhouse;

import static dev.upsum.store.Usage.KEYS;
import static dev.upsum.store.Usage.tokens;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.upsum.Totals;
import dev.upsum.flush.Batch;
import dev.upsum.store.Faults;
import dev.upsum.store.StorageException;
import dev.upsum.store.Store;
import dev.upsum.store.Usage.Account;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Credentials, TLS, and answers that go wrong. */
@Timeout(120)
class HttpTest {
    private final TestClickHouse clickHouse = new TestClickHouse();

    @AfterEach
    void dropDatabase() {
        clickHouse.close();
    }

    private Server serverAt(URI address, Duration timeout) {
        Server.Login login = new Server.Login("upsum", clickHouse.server.password);
        return new Server(HttpClient.newHttpClient(), address, clickHouse.database, login, timeout);
    }

    private URI standIn(HttpHandler handler) throws IOException {
        return URI.create(
                "http://127.0.0.1:" + clickHouse.serve(HttpServer.create(TestClickHouse.anyPort(), 0), handler) + "/");
    }

    @Test
    void anErrorAfterStatus200IsNoticed() {
        AtomicLong rows = new AtomicLong();

        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> serverAt(clickHouse.address, Duration.ofSeconds(30))
                        .select(
                                List.of("number + throwIf(number = 600000)"),
                                "FROM system.numbers LIMIT 700000",
                                row -> rows.incrementAndGet()))
                .withMessageContaining("status 200")
                .withMessageContaining("throwIf");
        assertThat(rows.get()).isBetween(1L, 600_000L);
    }

    @Test
    void anInsertThatIsAnsweredWithAnyTextHasFailed() throws IOException {
        URI portal = standIn(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody()
                    .write(("sign in, " + exchange.getRequestHeaders().getFirst("Authorization")).getBytes(UTF_8));
            exchange.close();
        });

        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> serverAt(portal, Duration.ofSeconds(30)).execute("INSERT"))
                .withMessageEndingWith("sign in, Basic ***");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anAnswerThatBreaksOffOrStallsBetweenRowsIsNoResult(boolean stalls) throws IOException {
        URI broken = standIn(exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write("1\t$\n".getBytes(UTF_8));
            exchange.getResponseBody().flush();
            if (!stalls) {
                throw new IOException("the server is killed");
            }
        });

        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> serverAt(broken, Duration.ofSeconds(1)).rows(List.of("1"), ""));
    }

    /** Given plain text, version 18.16 runs as much as has arrived. */
    @Test
    void noBeginningOfARequestIsRun() throws IOException {
        clickHouse.rows("CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n");
        RowBinary rows = new RowBinary().int64(1).int64(2).int64(3);

        untilItIsWhole(server -> server.insert("t", List.of("n"), rows));
        untilItIsWhole(server -> server.execute("ALTER TABLE t ADD COLUMN m Int64"));
        List<String> found = new ArrayList<>();
        untilItIsWhole(server -> {
            found.clear();
            server.select(
                    List.of("n", "toTypeName(m)"), "FROM t WHERE n > 1 AND n < 3", row -> found.add(row[0] + row[1]));
        });

        assertThat(found).containsExactly("2Int64");
        assertThat(clickHouse.rows("SELECT n FROM t ORDER BY n")).containsExactly("1", "2", "3");
    }

    /** Sends a byte more each time, until the server takes it. */
    private void untilItIsWhole(Consumer<Server> request) throws IOException {
        AtomicInteger bytes = new AtomicInteger();
        Server server = serverAt(
                standIn(exchange -> clickHouse.relay(exchange, new Faults(), bytes.incrementAndGet())),
                Duration.ofSeconds(30));
        while (catchThrowableOfType(StorageException.class, () -> request.accept(server)) != null) {
            assertThat(bytes).hasValueLessThan(200);
        }
    }

    @Test
    void noMessageHasAPassword() {
        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> clickHouse
                        .builder("usage", KEYS)
                        .credentials("upsum", "s3cret\n")
                        .openFor(tokens()))
                .withMessageContaining("password")
                .withMessageNotContaining("s3cret");
        for (String address :
                List.of("http://me:s3cret@127.0.0.1", "http://127.0.0.1/?password=s3cret", "jdbc:ch://s3cret")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> ClickHouseStore.builder(URI.create(address), "usage", KEYS))
                    .withMessageNotContaining("s3cret");
        }
    }

    @Test
    void aLazyStoreOpensOnceItsServerAnswers() {
        Faults faults = new Faults();
        faults.next(any -> true, Faults.LOST_REQUEST);
        Store<Account, Totals> store = clickHouse
                .builder(clickHouse.behind(faults), "usage", KEYS)
                .createTable()
                .openLazily()
                .openFor(tokens());
        Batch<Account, Totals> batch = Batch.of(tokens(1, "a"));
        assertThatExceptionOfType(StorageException.class).isThrownBy(() -> store.write(batch));

        store.write(batch);

        assertThat(store.snapshot()).isEqualTo(tokens(1, "a"));
    }

    @Test
    void httpsNeedsACertificateThatTheClientTrusts(@TempDir Path directory) throws Exception {
        SSLContext tls = selfSigned(directory.resolve("keys.p12"));
        HttpsServer front = HttpsServer.create(TestClickHouse.anyPort(), 0);
        front.setHttpsConfigurator(new HttpsConfigurator(tls));
        URI address = URI.create(
                "https://127.0.0.1:" + clickHouse.serve(front, exchange -> clickHouse.relay(exchange, new Faults())));
        ClickHouseStoreBuilder<Account> builder =
                clickHouse.builder(address, "usage", KEYS).createTable();
        assertThatExceptionOfType(StorageException.class)
                .isThrownBy(() -> builder.openFor(tokens()))
                .withMessageContaining("SSL");

        builder.httpClient(HttpClient.newBuilder().sslContext(tls).build())
                .openFor(tokens())
                .write(Batch.of(tokens(7, "a")));

        assertThat(clickHouse.rows("SELECT tokens FROM usage")).containsExactly("7");
    }

    private static SSLContext selfSigned(Path file) throws Exception {
        String options = "-genkeypair -keyalg EC -dname CN=test -ext san=ip:127.0.0.1 -storepass throwaway -keystore";
        List<String> command = new ArrayList<>(List.of(options.split(" ", -1)));
        command.add(
                0, Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
        command.add(file.toString());
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
        KeyStore keys = KeyStore.getInstance(file.toFile(), "throwaway".toCharArray());
        KeyManagerFactory own = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        own.init(keys, "throwaway".toCharArray());
        TrustManagerFactory trusted = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trusted.init(keys);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        return tls;
    }
}
