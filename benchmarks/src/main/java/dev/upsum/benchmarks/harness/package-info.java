/** Runs JMH for the sections of the performance page, and writes their tables. */
@NullMarked
package dev.upsum.benchmarks.harness;

import org.jspecify.annotations.NullMarked;
