package dev.upsum.kafka;

import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.kafka.clients.producer.ProducerRecord;

/** The count and sum of each key, kept naively. */
final class Model {
    private final Map<String, LongSummaryStatistics> byKey = new TreeMap<>();

    void add(String key, long value) {
        byKey.computeIfAbsent(key, any -> new LongSummaryStatistics()).accept(value);
    }

    List<ProducerRecord<String, String>> random(Topic topic, int records, Random random) {
        List<ProducerRecord<String, String>> made = new ArrayList<>();
        for (int i = 0; i < records; i++) {
            String key = "key" + random.nextInt(30);
            long value = random.nextInt(1_000_000);
            add(key, value);
            made.add(topic.record(random.nextInt(topic.partitions), key, value));
        }
        return made;
    }

    /** As {@link Ingests#rows}. */
    List<String> rows() {
        return byKey.entrySet().stream()
                .map(row -> row.getKey() + " " + row.getValue().getCount() + " "
                        + row.getValue().getSum())
                .toList();
    }
}
