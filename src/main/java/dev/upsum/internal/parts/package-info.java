/** States as the named parts that a database keeps, and how those merge. */
@NullMarked
package dev.upsum.internal.parts;

import org.jspecify.annotations.NullMarked;
