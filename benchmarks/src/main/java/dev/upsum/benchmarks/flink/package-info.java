/** Whole Flink jobs on a local cluster. */
@NullMarked
package dev.upsum.benchmarks.flink;

import org.jspecify.annotations.NullMarked;
