package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.Summary;
import dev.upsum.TimeBuckets;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.kafka.KafkaIngest;
import dev.upsum.postgres.PostgresStore;
import dev.upsum.postgres.PostgresTable;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Map;
import javax.sql.DataSource;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The code of docs/kafka.md. */
final class KafkaPage {
    private KafkaPage() {}

    static void consume(String brokers, DataSource dataSource) throws InterruptedException {
        TimeSeriesAggregator<String> hourly = Aggregator.builder().buildTimeSeries(TimeBuckets.hours(ZoneOffset.UTC));
        PostgresTable<Bucket<String>, Summary> store = PostgresStore.builder(
                        dataSource, "traffic", KeyCodec.bucketed(KeyCodec.strings()))
                .createTable()
                .openFor(hourly);

        Map<String, String> settings = Map.of("bootstrap.servers", brokers, "group.id", "traffic");
        KafkaIngest ingest = KafkaIngest.builder(settings, hourly, store)
                .topics("downloads")
                .every(Duration.ofSeconds(5))
                .start(new StringDeserializer(), new LongDeserializer(), record -> {
                    hourly.at(Instant.ofEpochMilli(record.timestamp())).offer(record.key(), record.value());
                });
        Runtime.getRuntime().addShutdownHook(new Thread(ingest::close));
        ingest.awaitStop(); // throws if it stops by itself
    }
}
