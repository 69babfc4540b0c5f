/** The concurrent table. Not API: anything here may change in any release. */
@NullMarked
package dev.upsum.internal.table;

import org.jspecify.annotations.NullMarked;
