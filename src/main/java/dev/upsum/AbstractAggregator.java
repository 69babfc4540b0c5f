package dev.upsum;

/**
 * Only a name. A program compiled against 0.1.0 has it in its stack maps wherever it infers one type for two kinds of
 * aggregator, and the verifier then loads it. An interface satisfies the verifier with no class implementing it.
 */
interface AbstractAggregator {}
