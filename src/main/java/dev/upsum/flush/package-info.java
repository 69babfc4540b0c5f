/** Delivers what an aggregator has counted to a {@link dev.upsum.flush.Sink}. Start at {@link dev.upsum.flush.Flusher}. */
@NullMarked
package dev.upsum.flush;

import org.jspecify.annotations.NullMarked;
