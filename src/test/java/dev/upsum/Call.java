package dev.upsum;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Random;

/** A made-up event with something for every measure. Its cost, user and path may be null. */
public record Call(
        boolean failed,
        long tokens,
        BigDecimal cost,
        int millis,
        String user,
        double price,
        Instant time,
        String path) {
    public static final Call PLAIN = new Call(false, 7, new BigDecimal("0.25"), 20, "ann", 1.5, Instant.EPOCH, "/");

    private static final long[] EDGES = {Long.MAX_VALUE, Long.MIN_VALUE, (1L << 53) + 1, -1, 0};
    private static final Instant[] TIMES = {Instant.MIN, Instant.EPOCH.minusNanos(1), Instant.EPOCH, Instant.MAX};

    /** Often at an edge: sums wrap, decimals have all 38 digits, and times tie. */
    public static Call random(Random random) {
        return new Call(
                random.nextInt(3) == 0,
                random.nextInt(8) == 0 ? EDGES[random.nextInt(EDGES.length)] : random.nextInt(-50, 1000),
                randomCost(random),
                random.nextInt(5000),
                random.nextInt(6) == 0 ? null : "user" + random.nextInt(100),
                random.nextInt(-8, 9) / 4.0,
                random.nextInt(40) == 0
                        ? TIMES[random.nextInt(TIMES.length)]
                        : Instant.ofEpochSecond(random.nextInt(-2, 3), random.nextInt(2)),
                random.nextInt(6) == 0 ? null : "/" + random.nextInt(9));
    }

    private static BigDecimal randomCost(Random random) {
        BigDecimal cost = switch (random.nextInt(8)) {
            case 0 -> null;
            case 1 -> new BigDecimal(new BigInteger(126, random), 9);
            case 2 -> BigDecimal.valueOf(random.nextLong(), random.nextInt(-3, 10));
            case 3 -> BigDecimal.valueOf(random.nextInt(999), 3).setScale(random.nextInt(3, 50));
            default -> BigDecimal.valueOf(random.nextLong(1_000_000_000_000_000L), random.nextInt(10));
        };
        return cost == null || random.nextBoolean() ? cost : cost.negate();
    }
}
