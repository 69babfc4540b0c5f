package dev.upsum.benchmarks.stores;

import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.fixtures.ThrowawayKafka;
import dev.upsum.fixtures.ThrowawayPostgres;
import dev.upsum.fixtures.Trees;
import dev.upsum.kafka.KafkaIngest;
import dev.upsum.postgres.PostgresStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.LongSerializer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.apache.kafka.streams.state.Stores;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One topic, summed by key with a commit every second. Each job is timed from its first record until its group's offsets are at the end. */
@Fork(
        value = 1,
        jvmArgsAppend = {"-Xms2g", "-Xmx2g", "-XX:+AlwaysPreTouch"})
@Warmup(iterations = 1, time = 1)
@Measurement(iterations = 5, time = 1)
@State(Scope.Benchmark)
public class KafkaBenchmark {
    private static final String TOPIC = "events";
    private static final int PARTITIONS = 4;
    private static final int KEYS = 10_000;
    private static final int RECORDS = 20_000_000;
    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final HikariDataSource pool = new HikariDataSource();
    private ThrowawayPostgres database;
    private ThrowawayKafka broker;
    private Admin admin;
    private long sum;
    private int jobs;

    /** The rates of the two jobs, which take turns. */
    @State(Scope.Thread)
    @AuxCounters(AuxCounters.Type.EVENTS)
    public static class Rates {
        public double upsum;
        public double streams;
    }

    @Setup
    public void fill() throws Exception {
        database = ThrowawayPostgres.create();
        pool.setJdbcUrl(database.url("postgres"));
        broker = new ThrowawayKafka("-Xmx1g");
        admin = Admin.create(broker.clientSettings());
        admin.createTopics(List.of(new NewTopic(TOPIC, PARTITIONS, (short) 1)))
                .all()
                .get();
        Map<String, Object> settings = broker.clientSettings();
        settings.putAll(Map.of("batch.size", 1 << 18, "linger.ms", 100, "max.in.flight.requests.per.connection", 1));
        SplittableRandom random = new SplittableRandom(1);
        try (Producer<String, Long> producer =
                new KafkaProducer<>(settings, new StringSerializer(), new LongSerializer())) {
            for (int i = 0; i < RECORDS; i++) {
                long value = random.nextInt(1_000);
                sum += value;
                Future<?> unusedAsTheSumIsChecked =
                        producer.send(new ProducerRecord<>(TOPIC, "key" + random.nextInt(KEYS), value));
            }
        }
    }

    @Benchmark
    public void sum(Rates rates) throws Exception {
        rates.upsum = withUpsum("upsum" + jobs++);
        rates.streams = withStreams("streams" + jobs++);
    }

    private double withUpsum(String name) throws Exception {
        Aggregator<String> sums = Aggregator.builder().build();
        PostgresStore<String> store = PostgresStore.builder(pool, name, KeyCodec.strings())
                .createTable()
                .open(sums);
        Map<String, Object> settings = broker.clientSettings();
        settings.put("group.id", name);
        Watch watch = new Watch();
        try (KafkaIngest unused = KafkaIngest.builder(settings, sums, store)
                .topics(TOPIC)
                .every(PERIOD)
                .start(new StringDeserializer(), new LongDeserializer(), record -> {
                    watch.start();
                    sums.offer(record.key(), record.value());
                })) {
            double rate = watch.rateOf(name);
            check(store.select().total().sumAsLong());
            return rate;
        }
    }

    private double withStreams(String name) throws Exception {
        Watch watch = new Watch();
        StreamsBuilder job = new StreamsBuilder();
        job.stream(TOPIC, Consumed.with(Serdes.String(), Serdes.Long()))
                .groupByKey()
                .reduce(
                        (total, value) -> {
                            watch.start();
                            return total + value;
                        },
                        Materialized.as(Stores.inMemoryKeyValueStore("sums")));
        Path state = Files.createTempDirectory("upsum-streams-");
        Map<String, Object> settings = broker.clientSettings();
        settings.put(StreamsConfig.APPLICATION_ID_CONFIG, name);
        settings.put(StreamsConfig.PROCESSING_GUARANTEE_CONFIG, StreamsConfig.EXACTLY_ONCE_V2);
        settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, PERIOD.toMillis());
        settings.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());
        try (KafkaStreams streams = new KafkaStreams(job.build(), new StreamsConfig(settings))) {
            streams.start();
            double rate = watch.rateOf(name);
            long total = 0;
            try (KeyValueIterator<String, Long> rows = streams.store(StoreQueryParameters.fromNameAndType(
                            "sums", QueryableStoreTypes.<String, Long>keyValueStore()))
                    .all()) {
                while (rows.hasNext()) {
                    total += rows.next().value;
                }
            }
            check(total);
            return rate;
        } finally {
            Trees.delete(state);
        }
    }

    private void check(long total) {
        if (total != sum) {
            throw new IllegalStateException("the job summed " + total + ", and not " + sum);
        }
    }

    private final class Watch {
        private volatile long began;

        void start() {
            if (began == 0) {
                began = System.nanoTime();
            }
        }

        double rateOf(String group) throws Exception {
            while (began == 0 || committed(group) < RECORDS) {
                Thread.sleep(50);
            }
            return RECORDS * 1e9 / (System.nanoTime() - began);
        }

        private long committed(String group) throws Exception {
            return admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().values().stream()
                    .filter(Objects::nonNull)
                    .mapToLong(OffsetAndMetadata::offset)
                    .sum();
        }
    }

    @TearDown
    public void stop() {
        admin.close();
        broker.close();
        pool.close();
        database.close();
    }
}
