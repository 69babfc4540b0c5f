/** Quantiles within a relative error. Not API. */
@NullMarked
package dev.upsum.internal.state.bins;

import org.jspecify.annotations.NullMarked;
