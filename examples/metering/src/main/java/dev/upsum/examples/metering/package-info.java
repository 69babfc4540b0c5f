/** A service that meters the calls of an API, and bills them. All that it does with Upsum is in {@link Meter}. */
@NullMarked
package dev.upsum.examples.metering;

import org.jspecify.annotations.NullMarked;
