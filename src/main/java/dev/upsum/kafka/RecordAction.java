package dev.upsum.kafka;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Offers the events of one record, however many, to the aggregator of a {@link KafkaIngest}, and on the thread that calls it. It may be
 * called again for a record, so it should do nothing else, and must leave the record's bytes as they are.
 *
 * @param <K> the record's key
 * @param <V> the record's value
 */
@FunctionalInterface
public interface RecordAction<K, V> {
    /**
     * Throws to refuse the record, and none of its offers then counts. One of Kafka's {@link
     * org.apache.kafka.common.errors.RetriableException}s is no refusal: all since the last commit is read again a second later.
     */
    void accept(ConsumerRecord<K, V> record) throws Exception;
}
