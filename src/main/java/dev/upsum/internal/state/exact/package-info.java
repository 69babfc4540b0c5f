/** Every value, for exact quantiles. Not API. */
@NullMarked
package dev.upsum.internal.state.exact;

import org.jspecify.annotations.NullMarked;
