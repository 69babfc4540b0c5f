/**
 * Exactly-once stores and sinks for PostgreSQL 15 and later, on {@code java.sql} alone. Start at
 * {@link dev.upsum.postgres.PostgresStore}, or at {@link dev.upsum.postgres.UpsertSink} for a table of your own.
 */
@NullMarked
package dev.upsum.postgres;

import org.jspecify.annotations.NullMarked;
