/** The ready-made aggregates. Not API: anything here may change in any release. */
@NullMarked
package dev.upsum.internal.aggregates;

import org.jspecify.annotations.NullMarked;
