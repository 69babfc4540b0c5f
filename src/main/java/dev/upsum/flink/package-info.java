/**
 * Upsum's aggregates in Apache Flink jobs. Start at {@link dev.upsum.flink.FlinkAggregate}; {@link
 * dev.upsum.flink.LocalGlobal} aggregates before the shuffle. The job supplies Flink itself.
 */
@NullMarked
package dev.upsum.flink;

import org.jspecify.annotations.NullMarked;
