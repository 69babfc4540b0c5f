/** Concurrent aggregation by key. Start at {@link dev.upsum.Aggregator#builder()}. */
@NullMarked
package dev.upsum;

import org.jspecify.annotations.NullMarked;
