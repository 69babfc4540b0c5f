package dev.upsum;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.upsum.StoredSamples.Sample;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;

class DamagedBytesTest {
    private static final SnapshotCodec<Long, Summary> LONGS = SnapshotCodec.of(KeyCodec.longs());

    private static void assertAnyDamageIsRefused(byte[] bytes, Consumer<byte[]> decoder) {
        decoder.accept(bytes);
        for (int length = 0; length < bytes.length; length++) {
            byte[] cut = Arrays.copyOf(bytes, length);
            assertThrows(IllegalArgumentException.class, () -> decoder.accept(cut), "cut to " + length);
        }
        for (int bit = 0; bit < 8 * bytes.length; bit++) {
            byte[] flipped = bytes.clone();
            flipped[bit / 8] ^= (byte) (1 << (bit % 8));
            assertThrows(IllegalArgumentException.class, () -> decoder.accept(flipped), "bit " + bit);
        }
        assertThrows(IllegalArgumentException.class, () -> decoder.accept(Arrays.copyOf(bytes, bytes.length + 1)));
    }

    private static byte[] framed(String hex) {
        return StoredSamples.framed(HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    @ParameterizedTest
    @FieldSource("dev.upsum.StoredSamples#ALL")
    void everyTruncationAndBitFlipOfASnapshotIsRefused(Sample<?, ?> sample) {
        assertAnyDamageIsRefused(sample.fixture(), sample.codec()::fromBytes);
    }

    @Test
    void everyTruncationAndBitFlipOfASummaryIsRefused() {
        assertAnyDamageIsRefused(StoredSamples.fixture("summary"), Summary::fromBytes);
    }

    @Test
    void framesCannotBeDroppedRepeatedOrSwapped() {
        LongAggregator many = Aggregator.builder().buildForLongKeys();
        for (long key = 0; key < 40_000; key++) {
            many.increment(key);
        }
        ByteBuffer whole = ByteBuffer.wrap(LONGS.toBytes(many.snapshot())).position(4);
        List<byte[]> frames = new ArrayList<>();
        while (whole.hasRemaining()) {
            byte[] frame = new byte[8 + (whole.getInt(whole.position()) & Integer.MAX_VALUE)];
            whole.get(frame);
            frames.add(frame);
        }
        assertThat(frames).hasSize(5);
        assertThat(LONGS.fromBytes(join(frames, "01234")).size()).isEqualTo(40_000);
        for (String order : List.of("0123", "0134", "02134", "011234", "1234", "012344")) {
            assertThatIllegalArgumentException().isThrownBy(() -> LONGS.fromBytes(join(frames, order)));
        }
    }

    private static byte[] join(List<byte[]> frames, String order) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        bytes.writeBytes(new byte[] {'U', 'P', 'S', 1});
        order.chars().forEach(digit -> bytes.writeBytes(frames.get(digit - '0')));
        return bytes.toByteArray();
    }

    @Test
    void aLaterVersionIsRefusedByName() {
        byte[] bytes = StoredSamples.fixture("summary");
        bytes[3] = 2;
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Summary.fromBytes(bytes))
                .withMessageContainingAll("version 2", "upgrade");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    01 00 04 00 00 00                                          | from 1 to 2^56 events
                    01 00 8c80808080808080 08 00 00 00                         | from 1 to 2^56 events
                    01 00 10 4000000000000000 3ff0000000000000 06              | minimum 2.0 and the maximum 1.0
                    01 00 0c 02 01 02                                          | 1 events cannot have the minimum
                    01 00 10 7ff8000000000000 3ff0000000000000 06              | a minimum must be finite
                    01 00 10 3ff0000000000000 7ff0000000000000 06              | a maximum must be finite
                    01 00 14 02 ffffffffffffffff7f 06                          | within 2^53 of zero
                    01 00 14 02 01 0a                                          | cannot have the sum 5.0
                    01 00 15 02 01 06 00                                       | fits in a long
                    01 00 16 02 01 7ff8000000000000 0000000000000000           | a sum must be finite
                    01 00 16 02 01 4008000000000000 7ff8000000000000           | rounding error
                    01 01 0c 00 00 00 0000000000000000 0000000000000000 bff0000000000000 | a sum of squares
                    01 01 0c 00 00 00 7ff8000000000000 0000000000000000 0000000000000000 | pivot must be finite
                    01 02 0c 00 00 00 3ff0000000000000 00 00 00                | outside the extremes
                    01 02 0c 00 00 00 0000000000000000 00 c0843d 00            | nanoseconds
                    01 18 3f847ae147ae147b 00                                  | flags
                    01 08 7ff8000000000000 00                                  | NaN
                    01 04 00 1e 05 00 01 00                                    | log2m
                    01 04 04 0b 05 00 01 00                                    | kind of id
                    01 04 00 0b 05 00 01 0c 00 00 00 01 03 14fe7f              | hll(11,5,-1,1) was expected
                    01 10 0c 00 00 00 ffffffff07                               | cannot fit
                    01 00 00 00                                                | follow the end
                    09                                                         | unknown kind 9
                    """)
    void aSummaryThatContradictsItselfIsRefusedDespiteItsChecksum(String payload, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Summary.fromBytes(framed(payload)))
                .withMessageContaining(reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    02 00 0e0c020002 0e0c020002   | the key 7 is there twice
                    01 00 0e00                    | the key 7 has no events
                    ffffffff07 00 0e0c020002      | end in the middle
                    01 00 0e0c020002 100c020002   | follow the end
                    """)
    void entriesThatDoNotMakeAMapAreRefused(String entries, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> LONGS.fromBytes(framed("02 04 6c6f6e67 00 00" + entries)))
                .withMessageContaining(reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    countIf         | 01 02                                | 1 events cannot bring countIf to 2
                    countIf         | 01 ff                                | to -1
                    sumLong         | 09 008000000000000000                | cannot bring sumLong
                    sumDecimal(0)   | 10 4b3b4ca85a86c47a098a224000000000  | cannot bring sumDecimal
                    maxLong         | 02 0000                              | follow the end
                    first           | 0a 00 00 7ff8000000000000            | NaN
                    first           | 12 808080808080808040 00 0000000000000000 | at the second
                    distinctLong(11) | 0d 02 0b 128b7f0000000000000001     | taken 2 of 1 events
                    """)
    void aMeasureThatContradictsItsRowIsRefusedDespiteItsChecksum(String kind, String state, String reason) {
        Measure<Long, ?> measure = Stream.<Measure<Long, ?>>of(
                        Measure.countIf("m", n -> true),
                        Measure.sumLong("m", n -> n),
                        Measure.sumDecimal("m", 0, BigDecimal::valueOf),
                        Measure.maxLong("m", n -> n),
                        Measure.first("m", n -> 0, Instant::ofEpochSecond),
                        Measure.distinctLong("m", n -> n))
                .filter(each -> each.signature().equals(kind))
                .findFirst()
                .orElseThrow();
        String names = "%02x 01 016d %02x %s"
                .formatted(4 + kind.length(), kind.length(), HexFormat.of().formatHex(kind.getBytes(UTF_8)));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> SnapshotCodec.of(KeyCodec.longs(), Aggregates.allOf(measure))
                        .fromBytes(framed("04 04 6c6f6e67 00" + names + "00 01" + state)))
                .withMessageContaining(reason);
    }

    record Tag(String name) {}

    record LowerCaseTag(String name) {
        LowerCaseTag {
            name = name.toLowerCase(Locale.ROOT);
        }
    }

    @Test
    void keysThatARecordNowMakesEqualAreRefused() {
        Aggregator<Tag> tags = Aggregator.builder().build();
        tags.increment(new Tag("a"));
        tags.increment(new Tag("A"));
        byte[] bytes = SnapshotCodec.of(KeyCodec.ofRecord(Tag.class)).toBytes(tags.snapshot());

        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        SnapshotCodec.of(KeyCodec.ofRecord(LowerCaseTag.class)).fromBytes(bytes))
                .withMessageContaining("twice");
    }

    @Test
    void mutationsBehindTheChecksumAreRefusedOrUsable() {
        Random random = new Random(13);
        int accepted = 0;
        int tried = 0;
        for (byte[] seed : DecoderFuzzer.seeds()) {
            for (int round = 0; round < 500; round++, tried++) {
                byte[] input = seed.clone();
                for (int change = 0; change <= round % 3; change++) {
                    input[random.nextInt(1, input.length)] =
                            (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(-1, 3));
                }
                accepted += DecoderFuzzer.accepts(input) ? 1 : 0;
            }
        }
        assertThat(accepted).isBetween(tried / 50, tried / 2);
    }
}
