package dev.upsum.internal.state.hll;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.upsum.Allocations;
import dev.upsum.SharedData;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.nio.CharBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import net.agkn.hll.HLL;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.openjdk.jol.info.GraphLayout;

class HllKindTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final HllKind DEFAULT = new HllKind(11, 5, -1, true);

    @Test
    void hashesAreThoseOfPostgres() {
        assertThat(SharedData.table("hll/hashes.tsv"))
                .filteredOn(row -> !row.get("type").equals("bytea"))
                .hasSizeGreaterThan(100)
                .allSatisfy(row ->
                        assertThat(hash(row.get("type"), row.get("value"))).isEqualTo(Long.parseLong(row.get("hash"))));
    }

    @Test
    void anyTextHashesAsItsUtf8Bytes() {
        Random random = new Random(7);
        for (int trial = 0; trial < 20_000; trial++) {
            StringBuilder text = new StringBuilder();
            for (int length = random.nextInt(40); length > 0; length--) {
                text.appendCodePoint(random.nextInt(Character.MAX_CODE_POINT + 1) >>> random.nextInt(21));
            }
            assertThat(HllKind.hashText(text))
                    .isEqualTo(Hashing.murmur3_128()
                            .hashBytesToLong(text.toString().getBytes(UTF_8)));
        }
    }

    @Test
    void hashesNeverChange() {
        assertThat(HllKind.hashInt(42)).isEqualTo(2913627637088662735L);
        assertThat(HllKind.hashLong(42)).isEqualTo(-5283633198602748424L);
        assertThat(HllKind.hashText("a😀b")).isEqualTo(39604971089210367L);
    }

    @Test
    void bytesAndEstimatesAreThoseOfPostgres() {
        assertThat(SharedData.table("hll/sketches.tsv"))
                .filteredOn(row -> !row.get("regwidth").equals("6"))
                .hasSizeGreaterThan(60)
                .allSatisfy(HllKindTest::matches);
    }

    private static void matches(Map<String, String> row) {
        HllKind kind = new HllKind(
                Integer.parseInt(row.get("log2m")),
                Integer.parseInt(row.get("regwidth")),
                Integer.parseInt(row.get("expthresh")),
                row.get("sparseon").equals("1"));
        Object sketch = null;
        String type = row.get("input_type");
        long last = Long.parseLong(row.get("last"));
        for (long id = Long.parseLong(row.get("first")); id <= last; id++) {
            sketch = kind.add(sketch, hash(type, Long.toString(id)));
        }
        assertThat(HEX.formatHex(kind.toHllBytes(sketch))).isEqualTo(row.get("hex"));
        assertThat(kind.estimate(sketch)).isEqualTo((long) Math.ceil(Double.parseDouble(row.get("cardinality"))));
        assertThat(HEX.formatHex(kind.toHllBytes(kind.fromHllBytes(HEX.parseHex(row.get("hex"))))))
                .isEqualTo(row.get("hex"));
    }

    /**
     * From the extension 2.17: {@code md5(string_agg(h::text, ''))} and {@code sum(ceil(hll_cardinality(h)))}, where h
     * is {@code hll_add_agg(hll_hash_bigint(1..n), log2m, regwidth, expthresh, sparseon)}, in the order of these loops.
     */
    @ParameterizedTest
    @CsvSource({
        "4, 77fb2a5f7a32f800bc495555e9b1093c, 854",
        "5, 8629341898a738a4d7fa953d1103101a, 1304",
        "6, b355330798ead84e3ca4a0525810146e, 2310",
        "7, 1eee4f820303da6f5ee31170123952b0, 4742",
        "8, 7a5ba9942d58d1135bdb8c282e2dd12e, 8364",
        "9, 9b8313c95c23446426c12329a289f3eb, 16434",
        "10, e8c6e10a53b2a527ed00850b35aba088, 31364",
        "11, 19301c2d2b5d6dec4edb560fdd0cb9eb, 61424",
        "12, 5b5c2bfd6645484ca4c8a0036b7ba826, 120100",
        "13, 5b214ccab53282002acf168fdba4e198, 237294",
        "14, 00344ad6cc66cca10019d5858a6104c2, 468574",
        "15, d57cfd903a494bfd42f32c87a9c292ad, 931146",
        "16, afdcd15b4716bc8ffdb7420e5d92b915, 1838000",
        "17, 91dc95ea6b2b3f2ad9f625fa13666117, 3623630"
    })
    void everySettingMatchesPostgres(int log2m, String md5, long estimateSum) throws NoSuchAlgorithmException {
        MessageDigest digest = MessageDigest.getInstance("MD5");
        long estimates = 0;
        for (int regwidth = 1; regwidth <= 5; regwidth++) {
            int bits = regwidth << log2m;
            int[] sizes = IntStream.of(1, 5, bits / 64 + 1, bits / (log2m + regwidth), (1 << log2m) / 2)
                    .distinct()
                    .sorted()
                    .toArray();
            for (int expthresh : new int[] {-1, 0, 4, 8192}) {
                for (boolean sparse : new boolean[] {false, true}) {
                    HllKind kind = new HllKind(log2m, regwidth, expthresh, sparse);
                    Object sketch = null;
                    long id = 1;
                    for (int size : sizes) {
                        for (; id <= size; id++) {
                            sketch = kind.add(sketch, HllKind.hashLong(id));
                        }
                        digest.update(("\\x" + HEX.formatHex(kind.toHllBytes(sketch))).getBytes(UTF_8));
                        estimates += kind.estimate(sketch);
                    }
                }
            }
        }
        assertThat(HEX.formatHex(digest.digest())).isEqualTo(md5);
        assertThat(estimates).isEqualTo(estimateSum);
    }

    @Test
    void mergedAndReloadedPartsHaveTheBytesOfOnePass() {
        Random random = new Random(1);
        for (int trial = 0; trial < 1_500; trial++) {
            int expthresh = new int[] {-1, 0, 1, 8, 256}[random.nextInt(5)];
            HllKind kind = new HllKind(random.nextInt(4, 13), random.nextInt(1, 6), expthresh, random.nextBoolean());
            int ids = 1 << random.nextInt(13);
            Object onePass = null;
            Object merged = null;
            for (int parts = random.nextInt(1, 5); parts > 0; parts--) {
                Object part = null;
                int events = 1 + random.nextInt(1 << random.nextInt(11));
                for (int i = 0; i < events; i++) {
                    long hash = HllKind.hashInt(random.nextInt(ids));
                    part = kind.add(part, hash);
                    onePass = kind.add(onePass, hash);
                }
                byte[] before = kind.toHllBytes(part);
                Object from = random.nextBoolean() ? part : kind.read(written(kind, part), events);
                merged = merged == null ? kind.copy(from) : kind.merge(merged, from);
                long later = random.nextLong();
                merged = kind.add(merged, later);
                onePass = kind.add(onePass, later);
                assertThat(kind.toHllBytes(from)).isEqualTo(before);
            }
            assertThat(kind.toHllBytes(merged)).as("%s", kind).isEqualTo(kind.toHllBytes(onePass));
            assertThat(kind.same(merged, onePass)).isTrue();
        }
    }

    @Test
    void differentIdsAreNotTheSame() {
        assertThat(DEFAULT.same(sketchOf(DEFAULT, 3), sketchOf(DEFAULT, 4))).isFalse();
        assertThat(DEFAULT.same(sketchOf(DEFAULT, 3_000), sketchOf(DEFAULT, 4_000)))
                .isFalse();
    }

    @Test
    void aHashThatFillsNoRegisterStillLeavesTheEmptyState() {
        HllKind kind = new HllKind(11, 5, 0, true);
        Object sketch = kind.add(null, HllKind.hashText(""));
        assertThat(HEX.formatHex(kind.toHllBytes(sketch))).isEqualTo("138b40");
        assertThat(kind.same(kind.read(written(kind, sketch), 1), sketch)).isTrue();
    }

    @Test
    void saturatedRegistersDoNotLookEmpty() {
        HllKind narrow = new HllKind(4, 1, -1, true);
        assertThat(narrow.estimate(sketchOf(narrow, 1_000))).isEqualTo(Long.MAX_VALUE);
    }

    @ParameterizedTest
    @CsvSource({"3,5,-1,3", "18,5,-1,18", "11,0,-1,0", "11,6,-1,6", "11,5,-2,-2", "11,5,3,3", "11,5,16384,16384"})
    void settingsThatPostgresCannotCountWithAreRefused(int log2m, int regwidth, int expthresh, int culprit) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new HllKind(log2m, regwidth, expthresh, true))
                .withMessageContaining("but was " + culprit);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "118b",
                "108b7f", // undefined type
                "218b7f", // unknown version
                "118bff", // reserved bit
                "118b7f00",
                "128b7f",
                "128b7f00000000000001",
                "128b7f00000000000000020000000000000001",
                "128b7f00000000000000010000000000000001",
                "138b7f0021ff",
                "138b7f00410021",
                "138b7f00210022",
                "138b7f0020",
                "138b7f00210000",
                "148b7f",
                "148b7f0000"
            })
    void damagedBytesAreRefused(String hex) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DEFAULT.fromHllBytes(HEX.parseHex(hex)))
                .withMessageContaining("damaged");
    }

    @ParameterizedTest
    @CsvSource({
        "118d7f,'hll(13,5,-1,1)'",
        "14fe7f,'hll(30,8,-1,1)'",
        "118b45,'hll(11,5,16,1)'",
        "118b00,'hll(11,5,0,0)'"
    })
    void bytesOfOtherSettingsAreRefusedByName(String hex, String settings) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> DEFAULT.fromHllBytes(HEX.parseHex(hex)))
                .withMessageContainingAll(settings, "hll(11,5,-1,1)");
    }

    @Test
    void moreIdsThanEventsAreRefused() {
        assertThatIllegalArgumentException().isThrownBy(() -> DEFAULT.read(written(DEFAULT, sketchOf(DEFAULT, 5)), 4));
    }

    @Test
    void tenIdsTakeAQuarterOfTheMemoryOfAPlainSketch() {
        HLL plain = new HLL(11, 5);
        IntStream.range(0, 10).forEach(id -> plain.addRaw(HllKind.hashLong(id)));
        assertThat(sizeOf(sketchOf(DEFAULT, 10))).isLessThan(sizeOf(plain) / 4);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 17, 300, 5_000, 6_000, 100_000})
    @Tag("optimized")
    void memoryStaysInProportionToTheIdsAndTheStoredBytes(int ids) {
        HllKind large = new HllKind(17, 5, 16, true);
        Object sketch = sketchOf(large, ids);
        assertThat(sizeOf(sketch)).isLessThan(64 + 17L * ids);
        assertThat(large.heapBytes(sketch)).isCloseTo(sizeOf(sketch), withinPercentage(15));
        byte[] bytes = large.toHllBytes(sketch);
        large.fromHllBytes(bytes);
        assertThat(Allocations.of(() -> large.fromHllBytes(bytes))).isLessThan(1_024 + 64L * bytes.length);
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 160, 20_000})
    @Tag("optimized")
    void knownIdsAllocateNothing(int ids) {
        Object sketch = sketchOf(DEFAULT, ids);
        assertThat(Allocations.onceWarm(50, () -> {
                    for (int id = 0; id < ids; id++) {
                        DEFAULT.add(sketch, HllKind.hashLong(id));
                    }
                }))
                .isZero();
    }

    @ParameterizedTest
    @CsvSource({"-1, 10000", "-1, 100000", "0, 5000", "0, 100000", "8192, 8000"})
    @Tag("optimized")
    void aTotalOfManySmallSketchesCostsInProportionToThem(int expthresh, int ids) {
        HllKind large = new HllKind(17, 5, expthresh, true);
        Object[] parts = IntStream.range(0, 100_000)
                .mapToObj(key -> large.add(null, HllKind.hashLong(key % ids)))
                .toArray();
        Object[] total = {large.copy(parts[0])};

        long allocated = Allocations.of(() -> {
            for (Object part : parts) {
                total[0] = large.merge(total[0], part);
            }
        });

        assertThat(allocated).isLessThan(16L * parts.length);
        assertThat(large.toHllBytes(total[0])).isEqualTo(large.toHllBytes(sketchOf(large, ids)));
    }

    @ParameterizedTest
    @CsvSource({"11, -1", "11, 0", "11, 1", "11, 2", "11, 16", "4, 0", "6, 0"})
    void itIsKnownBeforehandWhetherAnAddAllocates(int log2m, int expthresh) {
        HllKind kind = new HllKind(log2m, 5, expthresh, true);
        Random random = new Random(8);
        Object sketch = null;
        for (int i = 0; i < 2_000; i++) {
            long hash = i % 50 == 49 ? 0 : HllKind.hashInt(random.nextInt(i / 2 + 1));
            boolean foretold = kind.addAllocates(sketch, hash);
            Object next = kind.add(sketch, hash);

            assertThat(foretold).isEqualTo(next != sketch);
            assertThat(kind.addAllocates(next, hash)).isFalse();
            sketch = i % 7 == 0 ? kind.copy(next) : next;
        }
    }

    @Test
    @Tag("optimized")
    void hashingTextAllocatesNothing() {
        CharSequence[] ids = {"user-000123", "流式统计", CharBuffer.wrap("a😀b".repeat(20)), ""};
        Object sketch = sketchOf(DEFAULT, 1_000);
        assertThat(Allocations.onceWarm(50, () -> {
                    for (int i = 0; i < 10_000; i++) {
                        DEFAULT.add(sketch, HllKind.hashText(ids[i & 3]));
                    }
                }))
                .isZero();
    }

    private static long hash(String type, String value) {
        return switch (type) {
            case "integer" -> HllKind.hashInt(Integer.parseInt(value));
            case "bigint" -> HllKind.hashLong(Long.parseLong(value));
            default -> HllKind.hashText(value);
        };
    }

    private static Object sketchOf(HllKind kind, int ids) {
        Object sketch = null;
        for (int id = 0; id < ids; id++) {
            sketch = kind.add(sketch, HllKind.hashLong(id));
        }
        return sketch;
    }

    private static ByteInput written(HllKind kind, Object sketch) {
        ByteOutput out = new ByteOutput();
        kind.write(sketch, out);
        return new ByteInput(out.toByteArray());
    }

    private static long sizeOf(Object root) {
        return GraphLayout.parseInstance(root).totalSize();
    }
}
