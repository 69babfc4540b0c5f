/** The stored forms of keys and states. Not API: anything here may change in any release. */
@NullMarked
package dev.upsum.internal.codec;

import org.jspecify.annotations.NullMarked;
