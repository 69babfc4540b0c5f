/** Several measures of one event, in one row. Not API: anything here may change in any release. */
@NullMarked
package dev.upsum.internal.measures;

import org.jspecify.annotations.NullMarked;
