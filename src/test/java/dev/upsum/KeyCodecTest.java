package dev.upsum;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import dev.upsum.internal.io.ByteInput;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyCodecTest {
    private static final HexFormat HEX = HexFormat.of();

    private record Route(String origin, String destination) {}

    private record Leg(Route route, int number) {}

    private record Trip(Leg leg, boolean charter) {}

    private record Wide(long id, Integer shelf, UUID user, DayOfWeek day, Boolean paid, LocalDate date, Instant at) {}

    private record Chain(String name, Chain next) {}

    private record Priced(double price) {}

    private record Nothing() {}

    private record Positive(int value) {
        Positive {
            if (value < 1) {
                throw new IllegalStateException("not positive");
            }
        }
    }

    private static <K> void assertKeptApart(KeyCodec<K> codec, List<K> keys) {
        assertThat(keys.stream().map(key -> HEX.formatHex(codec.toBytes(key)))).doesNotHaveDuplicates();
        assertThat(keys.stream().map(codec::toColumns)).doesNotHaveDuplicates();
        for (K key : keys) {
            assertThat(codec.fromBytes(codec.toBytes(key))).isEqualTo(key);
            assertThat(codec.fromColumns(codec.toColumns(key))).isEqualTo(key);
        }
    }

    @Test
    void stringsWithLoneSurrogatesAreKeptApart() {
        String alphabet = "?\0\177\200\u07FF\u0800\uD800\uD801\uDBFF\uDC00\uDFFF\uFFFD\uFFFF";
        List<String> keys = new ArrayList<>(List.of(""));
        for (int i = 0; keys.get(i).length() < 3; i++) {
            for (int at = 0; at < alphabet.length(); at++) {
                keys.add(keys.get(i) + alphabet.charAt(at));
            }
        }
        assertKeptApart(KeyCodec.strings(), keys);
    }

    @Test
    void validUnicodeIsStoredAsUtf8() {
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            int[] codePoints = random.ints(round % 9, 0, Character.MAX_CODE_POINT + 1)
                    .map(codePoint -> codePoint >> random.nextInt(16))
                    .filter(codePoint -> Character.getType(codePoint) != Character.SURROGATE)
                    .toArray();
            String text = new String(codePoints, 0, codePoints.length);
            assertThat(new ByteInput(KeyCodec.strings().toBytes(text)).readBytes())
                    .isEqualTo(text.getBytes(UTF_8));
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "02c080",
                "03e08080",
                "04f0808080",
                "04f4908080",
                "04ff808080",
                "0180",
                "01c3",
                "02c341",
                "06eda080edb080",
                "8000",
                "0261",
                "016161",
                "ffffffff07"
            })
    void bytesThatNoStringHasAreRefused(String hex) {
        assertThatIllegalArgumentException().isThrownBy(() -> KeyCodec.strings().fromBytes(HEX.parseHex(hex)));
    }

    @Test
    void numbersPastTheirRangeAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyCodec.ints().fromBytes(KeyCodec.longs().toBytes(1L << 31)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyCodec.longs().fromBytes(HEX.parseHex("ffffffffffffffffff02")));
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> KeyCodec.bucketed(KeyCodec.ints()).fromBytes(HEX.parseHex("00feffffffffffffffff0100")));
    }

    @Test
    void extremePlainKeysAreKeptApart() {
        assertKeptApart(KeyCodec.longs(), List.of(0L, -1L, 1L, 64L, Long.MIN_VALUE, Long.MAX_VALUE));
        assertKeptApart(KeyCodec.ints(), List.of(0, -1, 1, Integer.MIN_VALUE, Integer.MAX_VALUE));
        assertKeptApart(KeyCodec.uuids(), List.of(new UUID(0, 0), new UUID(0, -1), new UUID(-1, 0)));
    }

    @Test
    void fieldsDoNotRunIntoEachOther() {
        assertKeptApart(
                KeyCodec.ofRecord(Route.class),
                List.of(
                        new Route("ab", "c"),
                        new Route("a", "bc"),
                        new Route("", null),
                        new Route(null, ""),
                        new Route("null", null),
                        new Route(null, null)));
    }

    @Test
    void aNullRecordDiffersFromARecordOfNulls() {
        assertKeptApart(
                KeyCodec.ofRecord(Trip.class),
                List.of(
                        new Trip(null, false),
                        new Trip(new Leg(null, 0), false),
                        new Trip(new Leg(new Route(null, null), 0), false),
                        new Trip(new Leg(new Route("EWR", "SFO"), 0), true)));
    }

    @Test
    void everyFieldTypeKeepsItsWholeRange() {
        assertKeptApart(
                KeyCodec.ofRecord(Wide.class),
                List.of(
                        new Wide(0, null, null, null, null, null, null),
                        new Wide(-1, 0, new UUID(1, 2), DayOfWeek.MONDAY, false, LocalDate.MIN, Instant.MIN),
                        new Wide(1, -7, new UUID(2, 1), DayOfWeek.SUNDAY, true, LocalDate.MAX, Instant.MAX)));
    }

    @Test
    void columnsFollowTheFieldsAndEndWithTheBucket() {
        KeyCodec<Bucket<Leg>> codec = KeyCodec.bucketed(KeyCodec.ofRecord(Leg.class));
        Bucket<Leg> key = new Bucket<>(new Leg(new Route("EWR", null), 7), Instant.ofEpochMilli(-1));

        assertThat(codec.columns())
                .hasToString(
                        "[route boolean, route.origin string?, route.destination string?, number int, bucket instant]");
        assertThat(codec.columns()).map(KeyColumn::isBucket).containsExactly(false, false, false, false, true);
        assertThat(codec.toColumns(key)).containsExactly(true, "EWR", null, 7, key.start());
        assertKeptApart(codec, List.of(key));
        assertThat(KeyCodec.strings().columns()).hasToString("[key string]");
    }

    @Test
    void columnValuesThatNoKeyHasAreRefused() {
        KeyCodec<Trip> trips = KeyCodec.ofRecord(Trip.class);
        for (List<?> values : List.<List<?>>of(
                List.of(true),
                Arrays.asList(true, false, null, null, 1L, true),
                Arrays.asList(true, false, null, null, null, true),
                Arrays.asList(true, false, "EWR", null, 1, true),
                Arrays.asList(true, false, null, null, 1, null))) {
            assertThatIllegalArgumentException().isThrownBy(() -> trips.fromColumns(values));
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyCodec.ofRecord(Wide.class)
                        .fromColumns(Arrays.asList(1L, 1, null, "FUNDAY", true, null, null)))
                .withMessageContaining("FUNDAY");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyCodec.ofRecord(Positive.class).fromColumns(List.of(0)))
                .withMessageContaining("not positive");
        assertKeptApart(KeyCodec.ofRecord(Positive.class), List.of(new Positive(1)));
    }

    @Test
    void typesWithNoFixedColumnsAreRefusedAtOnce() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyCodec.ofRecord(Chain.class))
                .withMessageContaining("contains itself");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> KeyCodec.ofRecord(Priced.class))
                .withMessageContainingAll("price", "double");
        assertThatIllegalArgumentException().isThrownBy(() -> KeyCodec.ofRecord(Nothing.class));
        assertThatIllegalArgumentException().isThrownBy(() -> KeyCodec.bucketed(KeyCodec.bucketed(KeyCodec.ints())));
    }

    @Test
    void nullKeysAreRefused() {
        assertThatNullPointerException().isThrownBy(() -> KeyCodec.strings().toBytes(null));
        assertThatNullPointerException().isThrownBy(() -> KeyCodec.strings().toColumns(null));
        assertThatNullPointerException().isThrownBy(() -> new Bucket<>(null, Instant.EPOCH));
        assertThatNullPointerException().isThrownBy(() -> new Bucket<>("a", null));
    }

    @Test
    void codecsOfOneTypeAreEqual() {
        assertThat(KeyCodec.ofRecord(Trip.class))
                .isEqualTo(KeyCodec.ofRecord(Trip.class))
                .hasSameHashCodeAs(KeyCodec.ofRecord(Trip.class))
                .isNotEqualTo(KeyCodec.ofRecord(Leg.class));
    }
}
