/** The JMH benchmarks, and one {@code Section} class for each part of the performance page. */
@NullMarked
package dev.upsum.benchmarks;

import org.jspecify.annotations.NullMarked;
