/** Tables of measures in PostgreSQL, and the cache of their totals. */
package dev.upsum.benchmarks.stores;
