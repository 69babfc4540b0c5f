package dev.upsum.internal.engine;

/** The half-open range of one bucket, in milliseconds since the epoch. */
public record Span(long start, long end) {}
