/** What every database offers: {@link dev.upsum.store.Store}, and the questions of a {@link dev.upsum.store.Selection}. */
@NullMarked
package dev.upsum.store;

import org.jspecify.annotations.NullMarked;
