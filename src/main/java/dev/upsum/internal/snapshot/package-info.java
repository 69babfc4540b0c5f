/** Rows that have left the table. Not API. */
@NullMarked
package dev.upsum.internal.snapshot;

import org.jspecify.annotations.NullMarked;
