/** Timelines, retention, drains, merges and limits. Not API. */
@NullMarked
package dev.upsum.internal.engine;

import org.jspecify.annotations.NullMarked;
