package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.upsum.StoredSamples.Sample;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/** Version 1 is permanent. If one of these fails, mend the code and not the files. */
class StoredFormatTest {
    @ParameterizedTest
    @FieldSource("dev.upsum.StoredSamples#ALL")
    <K, V> void aVersionOneFileHoldsTheEventsThatMadeIt(Sample<K, V> sample) {
        Snapshot<K, V> loaded = sample.codec().fromBytes(sample.fixture());

        assertThat(loaded.asMap()).isNotEmpty().isEqualTo(sample.snapshot().asMap());
        assertThat(loaded.overflow()).isEqualTo(sample.snapshot().overflow());
        assertThat(loaded.buckets).isEqualTo(sample.snapshot().buckets);
    }

    @ParameterizedTest
    @FieldSource("dev.upsum.StoredSamples#ALL")
    <K, V> void aVersionOneFileIsWrittenBackByteForByte(Sample<K, V> sample) {
        assertThat(sample.codec().toBytes(sample.codec().fromBytes(sample.fixture())))
                .isEqualTo(sample.fixture());
    }

    @Test
    void aVersionOneSummaryKeepsEveryStatistic() {
        Summary summary = Summary.fromBytes(StoredSamples.fixture("summary"));

        assertThat(List.of(summary.sum(), summary.min(), summary.max(), summary.lastValue()))
                .containsExactly(15.5, -2.0, 9.5, 4.0);
        assertThat(summary.count()).isEqualTo(5);
        assertThat(summary.sampleVariance()).isCloseTo(19.55, within(1e-12));
        assertThat(summary.lastTime()).isEqualTo(StoredSamples.NOON);
        assertThat(summary.distinctCount()).isEqualTo(4);
        assertThat(summary.quantile(0.5)).isCloseTo(4, within(0.04));
        assertThat(summary).isEqualTo(StoredSamples.summary());
        assertThat(summary.toBytes()).isEqualTo(StoredSamples.fixture("summary"));
    }

    @Test
    void theExampleInTheSpecificationIsWhatIsWritten() {
        Aggregator<String> aggregator = Aggregator.builder().build();
        aggregator.offer("a", 5L);
        aggregator.offer("a", 9L);
        byte[] payload = HexFormat.ofDelimiter(" ").parseHex("02 06 73 74 72 69 6e 67 00 00 01 00 01 61 14 0a 04 1c");

        assertThat(SnapshotCodec.of(KeyCodec.strings()).toBytes(aggregator.snapshot()))
                .isEqualTo(StoredSamples.framed(payload));
    }
}
