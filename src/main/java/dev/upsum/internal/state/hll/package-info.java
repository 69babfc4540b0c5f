/** Distinct counts, as PostgreSQL's hll extension keeps them. Not API. */
@NullMarked
package dev.upsum.internal.state.hll;

import org.jspecify.annotations.NullMarked;
