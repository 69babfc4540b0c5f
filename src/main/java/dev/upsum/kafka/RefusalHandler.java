package dev.upsum.kafka;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Takes a record that was refused, on the thread of its {@link KafkaIngest}. It may be given a record more than once. */
@FunctionalInterface
public interface RefusalHandler {
    /**
     * Returns once the record is safe elsewhere, or may be forgotten. If it throws, the ingest stops at that record, unless that is one of
     * Kafka's {@link org.apache.kafka.common.errors.RetriableException}s.
     *
     * @param reason what a deserializer or the action threw
     */
    void accept(ConsumerRecord<byte[], byte[]> record, Exception reason) throws Exception;
}
