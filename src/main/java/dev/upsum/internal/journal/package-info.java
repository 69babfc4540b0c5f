/** What keeps undelivered events on local disk. Not API. */
@NullMarked
package dev.upsum.internal.journal;

import org.jspecify.annotations.NullMarked;
