package dev.upsum.internal.state.bins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import java.math.BigDecimal;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BinMappingTest {
    private static final long MAX_BITS = Double.doubleToLongBits(Double.MAX_VALUE);

    @ParameterizedTest
    @ValueSource(doubles = {0.5, 0.1, 0.01, 0.001, 1e-6})
    void bothSidesOfABinEdgeAreStrictlyWithinTheError(double error) {
        BinMapping mapping = new BinMapping(error);
        Random random = new Random(2);
        for (int trial = 0; trial < 5_000; trial++) {
            long bits = random.nextLong(1, MAX_BITS) >>> (trial % 4 == 0 ? random.nextInt(8, 60) : 0);
            double edge = leastValueFrom(mapping, mapping.binOf(Double.longBitsToDouble(bits)));
            check(mapping, error, edge);
            check(mapping, error, Math.nextDown(edge));
        }
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.5, 0.1, 0.01, 0.001, 1e-6})
    void subnormalsPowersOfTwoAndTheLargestDoubleAreWithinTheError(double error) {
        BinMapping mapping = new BinMapping(error);
        for (int multiple = 0; multiple < 2_000; multiple++) {
            check(mapping, error, multiple * Double.MIN_VALUE);
        }
        for (int exponent = -1074; exponent <= 1023; exponent++) {
            double power = Math.scalb(1.0, exponent);
            check(mapping, error, Math.nextDown(power));
            check(mapping, error, power);
            check(mapping, error, Math.nextUp(power));
        }
        check(mapping, error, Double.MAX_VALUE);
        assertThat(mapping.binOf(-0.0)).isZero();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.5, 0.01})
    void binsSortAsTheirValuesDo(double error) {
        BinMapping mapping = new BinMapping(error);
        double previous = -Double.MAX_VALUE;
        for (int bin = mapping.binOf(-Double.MAX_VALUE); mapping.isBin(bin); bin++) {
            double value = mapping.valueOf(bin);
            if (!(value >= previous && value <= Double.MAX_VALUE)) {
                fail("bin %d has the value %s, after %s", bin, value, previous);
            }
            previous = value;
        }
        assertThat(previous).isGreaterThan(Double.MAX_VALUE * (1 - error));
    }

    /** Bins are stored in files and databases. These digests only record them; the tests above show them right. */
    @ParameterizedTest
    @CsvSource({
        "0.01, -935086242384655690, 419097926457270328",
        "0.001, 373333116785476771, -2579684395779495570",
        "0.000001, -2163516732770093300, -3215066659807872620"
    })
    void binsAndTheirValuesNeverChange(double error, long binDigest, long valueDigest) {
        BinMapping mapping = new BinMapping(error);
        Random random = new Random(3);
        long bins = 0;
        long values = 0;
        for (int i = 0; i < 100_000; i++) {
            int bin = mapping.binOf(
                    i % 2 == 0 ? (double) (i >> 1) : Double.longBitsToDouble(random.nextLong() >>> 1 & MAX_BITS));
            bins = 31 * bins + bin;
            values = 31 * values + Double.doubleToLongBits(mapping.valueOf(bin));
        }
        assertThat(new long[] {bins, values}).containsExactly(binDigest, valueDigest);
    }

    private static double leastValueFrom(BinMapping mapping, int bin) {
        long low = 1;
        long high = MAX_BITS;
        while (low < high) {
            long middle = (low + high) >>> 1;
            if (mapping.binOf(Double.longBitsToDouble(middle)) < bin) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return Double.longBitsToDouble(low);
    }

    private static void check(BinMapping mapping, double error, double value) {
        double answer = mapping.valueOf(mapping.binOf(value));
        if (answer != value) {
            // Scaling by a power of two is exact, and keeps the decimals short.
            int scale = -Math.getExponent(value);
            BigDecimal exact = new BigDecimal(Math.scalb(value, scale));
            BigDecimal distance =
                    new BigDecimal(Math.scalb(answer, scale)).subtract(exact).abs();
            if (distance.compareTo(exact.multiply(BigDecimal.valueOf(error))) >= 0) {
                fail("%s is answered as %s", value, answer);
            }
        }
        if (mapping.valueOf(mapping.binOf(-value)) != -answer) {
            fail("%s is not answered as %s", -value, -answer);
        }
    }
}
