/** The mergeable state of each statistic. Not API: anything here may change in any release. */
@NullMarked
package dev.upsum.internal.state;

import org.jspecify.annotations.NullMarked;
