/** Meter binders for Micrometer, which the application supplies itself. */
@NullMarked
package dev.upsum.micrometer;

import org.jspecify.annotations.NullMarked;
