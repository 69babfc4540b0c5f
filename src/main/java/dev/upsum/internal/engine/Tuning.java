package dev.upsum.internal.engine;

/**
 * Thresholds that change speed and never results. Tests shrink them, so that a few calls reach every path.
 *
 * @param shards the locks that keys are spread over; a power of two, up to 32
 * @param narrowRows a time bucket with more keys than this is spread over all shards
 * @param lanes the most lanes of each of the two kinds; a power of two
 * @param firstLaneEvents what a new lane holds
 * @param laneEvents the most that a lane grows to hold, if most of its events go to the table
 * @param hotRows the most sub-rows in a lane
 */
public record Tuning(
        Route route, int shards, int narrowRows, int lanes, int firstLaneEvents, int laneEvents, int hotRows) {
    /** How offers choose between the direct way and the lanes. */
    public enum Route {
        /** By how busy the aggregator and the thread are. */
        ADAPTIVE,
        /** Never a lane. */
        DIRECT,
        /** A shared lane at every chance. */
        SHARED,
        /** A lane of the thread's own at every chance. */
        OWNED,
        /** As owned, but every read or full lane ends a lane, so that they keep changing hands. */
        RESTLESS
    }

    private static final int LANES =
            Math.min(32, Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors() - 1) * 2);

    public static final Tuning USUAL = new Tuning(Route.ADAPTIVE, 32, 256, LANES, 1024, 4096, 16_384);

    /** Whether lanes and sub-rows come without being earned. */
    public boolean isEager() {
        return route != Route.ADAPTIVE && route != Route.DIRECT;
    }
}
