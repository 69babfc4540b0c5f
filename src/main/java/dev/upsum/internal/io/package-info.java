/** Bytes in and out. Not API: anything here may change in any release. */
@NullMarked
package dev.upsum.internal.io;

import org.jspecify.annotations.NullMarked;
