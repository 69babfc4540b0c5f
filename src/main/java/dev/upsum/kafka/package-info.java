/** From Kafka's topics into a store, exactly once: {@link dev.upsum.kafka.KafkaIngest}. It needs {@code kafka-clients}. */
@NullMarked
package dev.upsum.kafka;

import org.jspecify.annotations.NullMarked;
