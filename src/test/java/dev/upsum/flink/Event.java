package dev.upsum.flink;

/** Public, as Flink requires of a record that it serializes without Kryo. */
public record Event(String key, long millis, long value, String id) {}
