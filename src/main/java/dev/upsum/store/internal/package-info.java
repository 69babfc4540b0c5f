/** What the stores that merge rows in Java share. It is no API, and stands on the public one alone. */
@NullMarked
package dev.upsum.store.internal;

import org.jspecify.annotations.NullMarked;
