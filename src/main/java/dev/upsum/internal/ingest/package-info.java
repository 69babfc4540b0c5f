/** From an offer to its row: checks, lanes and batches. Not API. */
@NullMarked
package dev.upsum.internal.ingest;

import org.jspecify.annotations.NullMarked;
