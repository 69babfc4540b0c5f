/** Quantile queries beside DuckDB, and offers beside histogram libraries. */
package dev.upsum.benchmarks.quantiles;
