package dev.upsum.kafka;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;

/** The user's settings, with those that counting each record once depends on. */
final class ConsumerSettings {
    private ConsumerSettings() {}

    static Map<String, Object> of(Map<?, ?> given) {
        Map<String, Object> settings = new HashMap<>();
        given.forEach((name, value) -> settings.put(String.valueOf(name), value));
        if (Objects.toString(settings.get(ConsumerConfig.GROUP_ID_CONFIG), "").isBlank()) {
            throw new IllegalArgumentException(
                    "the settings have no group.id; give all consumers of this store the same one");
        }
        fix(
                settings,
                ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG,
                "the broker would be told of offsets that are not stored",
                "false");
        fix(settings, ConsumerConfig.ISOLATION_LEVEL_CONFIG, "aborted transactions would count", "read_committed");
        fix(settings, ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "startAt(...) says where to start", "none", "earliest");
        settings.putIfAbsent(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false");
        return settings;
    }

    /** It gets the first of the values that are allowed. */
    private static void fix(Map<String, Object> settings, String name, String reason, String... allowed) {
        Object given = settings.put(name, allowed[0]);
        if (given != null && Stream.of(allowed).noneMatch(given.toString().strip()::equalsIgnoreCase)) {
            throw new IllegalArgumentException(name + " must not be " + given + ", as " + reason + "; leave it out");
        }
    }
}
