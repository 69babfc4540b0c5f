package dev.upsum.internal.journal;

/**
 * Sizes that change speed and disk use, and never results. Tests shrink them, so that a few events reach every path.
 *
 * @param cellBytes what a writer takes of a log file at a time
 * @param leastLogBytes no checkpoint is due before the log has this many
 * @param sliceBytes about how much of the table a checkpoint copies while writers wait
 * @param blockBytes about the size of a checkpoint's blocks
 * @param keySlots how many keys a stream can name by number
 */
public record Sizes(int cellBytes, long leastLogBytes, long sliceBytes, int blockBytes, int keySlots) {
    public static final Sizes USUAL = new Sizes(32 << 10, 32 << 20, 2 << 20, 64 << 10, 1 << 16);
}
