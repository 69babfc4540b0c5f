package dev.upsum.kafka;

import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.TestDatabase;
import dev.upsum.store.PositionedStore;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A new table in PostgreSQL, and ingests into it, which are closed with this. */
final class Ingests implements AutoCloseable {
    /** What stands between an ingest and the store's {@code commit}. */
    interface Commit {
        void run(Runnable real);
    }

    interface Action {
        void offer(ConsumerRecord<String, String> record, Aggregator<String> to) throws Exception;
    }

    static final Action SUM = (record, to) -> to.offer(record.key(), Long.parseLong(record.value()));

    final TestDatabase database = TestDatabase.plain();
    private final HikariDataSource pool = database.pool();
    final PositionedStore<String, Summary> store = open(pool);

    volatile Commit commit = Runnable::run;
    private final List<KafkaIngest> started = new ArrayList<>();

    static PositionedStore<String, Summary> open(DataSource dataSource) {
        return PostgresStore.builder(dataSource, "totals", KeyCodec.strings())
                .createTable()
                .open(Aggregator.builder().<String>build());
    }

    KafkaIngest start(Topic topic, UnaryOperator<KafkaIngestBuilder<String, Summary>> options) {
        return start(topic, topic.settings(), Aggregator.builder().build(), options, SUM);
    }

    KafkaIngest start(
            Topic topic,
            Map<String, Object> settings,
            Aggregator<String> aggregator,
            UnaryOperator<KafkaIngestBuilder<String, Summary>> options,
            Action action) {
        KafkaIngest ingest = options.apply(KafkaIngest.builder(settings, aggregator, intercepted())
                        .topics(topic.name)
                        .every(Duration.ofMillis(20)))
                .start(new StringDeserializer(), new StringDeserializer(), record -> action.offer(record, aggregator));
        started.add(ingest);
        return ingest;
    }

    @SuppressWarnings("unchecked")
    PositionedStore<String, Summary> intercepted() {
        return (PositionedStore<String, Summary>) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {PositionedStore.class}, (proxy, method, given) -> {
                    if (!method.getName().equals("commit")) {
                        try {
                            return method.invoke(store, given);
                        } catch (InvocationTargetException e) {
                            throw e.getCause();
                        }
                    }
                    commit.run(() -> store.commit(
                            (Snapshot<String, Summary>) given[0], (Map<String, Long>) given[1], (Map<String, Long>)
                                    given[2]));
                    return null;
                });
    }

    /** Each key with its count and sum, as plain SQL reads them. */
    List<String> rows() {
        return database.rows("SELECT key || ' ' || count || ' ' || sum FROM totals ORDER BY key");
    }

    void awaitEndOf(Topic topic) throws InterruptedException {
        until(() -> store.positions().entrySet().containsAll(topic.ends().entrySet()));
    }

    static void until(Callable<Boolean> condition) throws InterruptedException {
        try {
            while (!condition.call()) {
                Thread.sleep(15);
            }
        } catch (InterruptedException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        try (pool) {
            started.stream().filter(ingest -> ingest.health().isRunning()).forEach(KafkaIngest::close);
        }
    }
}
