package dev.upsum.internal.table;

/**
 * Thresholds that change speed and never results. Tests shrink them, so that a few operations reach every path.
 *
 * @param splitRows a segment with more rows splits rather than grows, which bounds the pause of either
 * @param roomyDepth segments of a lesser depth stay half empty, as memory is cheap while a table is small
 * @param lanes sub-rows in a stripe; a power of two
 * @param eager whether keys are striped and cooled, and the write buffer opened, at every chance
 */
public record Tuning(int splitRows, int roomyDepth, int lanes, boolean eager) {
    private static final int LANES =
            Math.min(64, Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors() - 1));

    /** For an aggregator that is one table. */
    public static final Tuning SINGLE = new Tuning(4096, 4, LANES, false);

    /** For a table per time bucket, where small tables add up. */
    public static final Tuning MANY = new Tuning(4096, 0, LANES, false);
}
