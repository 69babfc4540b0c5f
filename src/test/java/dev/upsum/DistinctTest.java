package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.nio.CharBuffer;
import org.junit.jupiter.api.Test;

class DistinctTest {
    private static Aggregator<String> counting(Distinct ids) {
        return Aggregator.builder().distinct(ids).build();
    }

    @Test
    void savingAndReloadingOftenGivesTheBytesOfOnePass() {
        Aggregator<String> onePass = counting(Distinct.longIds());
        Aggregator<String> reloaded = counting(Distinct.longIds());
        SnapshotCodec<String, Summary> codec = SnapshotCodec.of(KeyCodec.strings());
        for (long id = 1; id <= 75_000; id++) {
            onePass.offerWithId("a", 1, id);
            reloaded.offerWithId("a", 1, id);
            if (id % 1_000 == 0) {
                reloaded.merge(codec.fromBytes(codec.toBytes(reloaded.drain())));
            }
        }
        assertThat(reloaded.get("a").hllBytes()).isEqualTo(onePass.get("a").hllBytes());
        assertThat(reloaded.get("a").distinctCount()).isCloseTo(75_000, withinPercentage(7));
    }

    @Test
    void anEventWithoutAnIdCountsButAddsNoId() {
        Aggregator<String> visitors = counting(Distinct.textIds());
        visitors.offerWithId("a", 1, null);
        visitors.offer("a", 2);
        assertThat(visitors.get("a")).returns(2L, Summary::count).returns(0L, Summary::distinctCount);
        visitors.offerWithId("a", 1, "x");
        visitors.offerWithId("a", 1, CharBuffer.wrap("x"));
        assertThat(visitors.get("a")).returns(4L, Summary::count).returns(1L, Summary::distinctCount);
    }

    @Test
    void wholeValuesAreCountedAsBigints() {
        Aggregator<String> values = counting(Distinct.values());
        Aggregator<String> ids = counting(Distinct.longIds());
        for (long value : new long[] {0, 1, 7, 9007199254740992L, 9007199254740993L, Long.MAX_VALUE}) {
            values.offer("a", value);
            ids.offerWithId("a", 1, value);
        }
        values.offer("a", 7.0);
        values.offer("a", -0.0);
        values.increment("a");
        values.offerAll(new String[] {"a"}, new double[] {7}, 0, 1);
        assertThat(values.get("a").hllBytes()).isEqualTo(ids.get("a").hllBytes());
    }

    @Test
    void fractionsAreCountedApartFromTheWholeNumbersNearThem() {
        Aggregator<String> values = counting(Distinct.values());
        for (double value : new double[] {0, 0.25, 0.5, 0.5, 1, 1e300, Double.MIN_VALUE}) {
            values.offer("a", value);
        }
        assertThat(values.get("a").distinctCount()).isEqualTo(6);
    }

    @Test
    void changingTheBytesDoesNotChangeTheSummary() {
        Aggregator<String> visitors = counting(Distinct.intIds());
        visitors.offerWithId("a", 1, 1);
        Summary summary = visitors.get("a");
        summary.hllBytes()[3] = 0;
        assertThat(summary.hllBytes()).asHexString().isEqualTo("128B7F8895A3F5AF28CAFE");
    }
}
