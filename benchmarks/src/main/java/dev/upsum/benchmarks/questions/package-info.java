/** Heavy hitters, rankings and slices. */
package dev.upsum.benchmarks.questions;
