/** The benchmarks of count, sum, extremes and distinct ids, with their inputs and peers. */
@NullMarked
package dev.upsum.benchmarks.offers;

import org.jspecify.annotations.NullMarked;
