/** A service that meters the calls of an API, and bills them. Upsum is set up in {@link Meter} and {@link StoredMeter}. */
@NullMarked
package dev.upsum.examples.metering;

import org.jspecify.annotations.NullMarked;
