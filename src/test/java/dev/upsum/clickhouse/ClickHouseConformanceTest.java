package dev.upsum.clickhouse;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.Totals;
import dev.upsum.store.Backend;
import dev.upsum.store.Faults;
import dev.upsum.store.SteppedConformance;
import dev.upsum.store.Store;
import dev.upsum.store.Usage;
import dev.upsum.store.Usage.Account;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class ClickHouseConformanceTest extends SteppedConformance {
    private final TestClickHouse clickHouse = new TestClickHouse();
    private final URI front = clickHouse.behind(faults);

    @AfterEach
    void dropDatabase() {
        clickHouse.close();
    }

    @Override
    protected Backend newBackend() {
        return new Backend() {
            @Override
            public <K, V> Store<K, V> open(String name, KeyCodec<K> keys, Drainable<K, V> aggregator) {
                return clickHouse.builder(front, name, keys).createTable().openFor(aggregator);
            }

            @Override
            public void failNextWrite() {
                faults.next(ClickHouseConformanceTest::finishesBatch, Faults.LOST_REQUEST);
            }

            @Override
            public void loseNextAnswer() {
                faults.next(ClickHouseConformanceTest::finishesBatch, Faults.LOST_ANSWER);
            }
        };
    }

    private static boolean finishesBatch(String request) {
        return request.startsWith("INSERT") && request.contains("batches");
    }

    @Override
    protected boolean storesRows(String request) {
        return request.startsWith("INSERT") && request.contains("upsum_state");
    }

    @Override
    protected Store<Account, Totals> openImpatiently() {
        return clickHouse
                .builder(front, "usage", Usage.KEYS)
                .timeout(Duration.ofSeconds(2))
                .createTable()
                .openFor(Usage.tokens());
    }

    @Override
    protected List<String> manyTenants() {
        return IntStream.range(0, 600).mapToObj(i -> i + "x".repeat(4_000)).toList();
    }

    @Override
    protected void killAndRestart() throws IOException {
        clickHouse.server.crash();
        clickHouse.server.start();
    }

    @Override
    protected Path firstFormat() {
        return Path.of("src/test/resources/dev/upsum/clickhouse-1");
    }

    /** Each line is a statement. The rows have a far deadline, or the table would refuse them. */
    @Override
    protected void load(List<String> dump) {
        dump.forEach(clickHouse::rows);
    }
}
