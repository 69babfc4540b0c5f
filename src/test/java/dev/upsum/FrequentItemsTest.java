package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.internal.ingest.LaneWatch;
import dev.upsum.internal.state.FullHeap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FrequentItemsTest {
    private static final StateCodec<String> STRINGS = StateCodec.of(KeyCodec.strings());

    private record Hit(String url, long bytes) {}

    private static Aggregate<Hit, ?, List<Frequent<String>>> heaviest(int capacity) {
        return Aggregates.heaviest(capacity, Hit::url, Hit::bytes, STRINGS);
    }

    private static CustomAggregator<String, Hit, List<Frequent<String>>> counting(int capacity, List<Hit> hits) {
        CustomAggregator<String, Hit, List<Frequent<String>>> site =
                Aggregator.builder().buildCustom(heaviest(capacity));
        hits.forEach(hit -> site.offer("", hit));
        return site;
    }

    static void assertBoundsHold(List<Frequent<String>> found, Map<String, Long> truth, int capacity) {
        long error = 2 * truth.values().stream().mapToLong(Long::longValue).sum() / capacity;
        Map<String, Long> unlisted = new HashMap<>(truth);
        for (Frequent<String> each : found) {
            assertThat(unlisted.remove(each.item())).as("%s", each).isBetween(each.atLeast(), each.atMost());
            assertThat(each.atMost() - each.atLeast()).isLessThanOrEqualTo(truth.size() <= capacity ? 0 : error);
        }
        assertThat(unlisted.values()).allMatch(weight -> weight <= (truth.size() <= capacity ? 0 : error));
        assertThat(found)
                .hasSizeLessThanOrEqualTo(capacity)
                .isSortedAccordingTo(Comparator.comparingLong(each -> -each.atLeast()))
                .isSortedAccordingTo(Comparator.comparingLong(each -> -each.atMost()));
    }

    private static Map<String, Long> truthOf(List<Hit> hits) {
        return hits.stream().collect(Collectors.groupingBy(Hit::url, Collectors.summingLong(Hit::bytes)));
    }

    /** Strings of one length all have one hash code. */
    private static String colliding(int number, int blocks) {
        return IntStream.range(0, blocks)
                .mapToObj(bit -> (number >> bit & 1) == 0 ? "Aa" : "BB")
                .collect(Collectors.joining());
    }

    private static List<Hit> randomHits(Random random, int count) {
        int urls = 1 << random.nextInt(1, 11);
        int weightBits = List.of(0, 4, 40).get(random.nextInt(3));
        int collidingShare = random.nextInt(3);
        List<Hit> hits = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int url = (int) Math.pow(urls, random.nextDouble());
            long bytes = weightBits == 0 ? 1 : random.nextLong(1L << random.nextInt(weightBits + 1));
            hits.add(new Hit(url % 2 < collidingShare ? colliding(url, 10) : "/" + url, bytes));
        }
        Comparator<Hit> byUrl = Comparator.comparing(Hit::url);
        Comparator<Hit> asDrawn = Comparator.comparingInt(hit -> 0);
        hits.sort(List.of(asDrawn, byUrl, byUrl.reversed(), Comparator.comparingLong(Hit::bytes))
                .get(random.nextInt(4)));
        return hits;
    }

    @Test
    void theBoundsHoldInAnyOrderAfterAnyMergesAndThroughTheCodec() {
        int inexact = 0;
        for (int seed = 0; seed < Integer.getInteger("seeds", 300); seed++) {
            Random random = new Random(seed);
            int capacity = List.of(1, 2, 3, 7, 20, 101).get(seed % 6);
            List<Hit> hits = randomHits(random, 1500);
            SnapshotCodec<String, List<Frequent<String>>> codec =
                    SnapshotCodec.of(KeyCodec.strings(), heaviest(capacity));
            List<Snapshot<String, List<Frequent<String>>>> parts = new ArrayList<>();
            for (int from = 0, longest = 1 << random.nextInt(3, 12); from < hits.size(); ) {
                int to = Math.min(hits.size(), from + random.nextInt(1, longest));
                parts.add(counting(capacity, hits.subList(from, to)).drain());
                from = to;
            }
            while (parts.size() > 1) {
                Collections.shuffle(parts, random);
                Snapshot<String, List<Frequent<String>>> both = parts.remove(0).combine(parts.remove(0));
                parts.add(codec.fromBytes(codec.toBytes(both)));
                assertThat(parts).last().isEqualTo(both);
            }

            List<Frequent<String>> found = parts.get(0).total();
            assertBoundsHold(found, truthOf(hits), capacity);
            inexact += found.stream().anyMatch(each -> each.atLeast() < each.atMost()) ? 1 : 0;
        }
        assertThat(inexact).isGreaterThan(100);
    }

    @ParameterizedTest
    @EnumSource(names = {"DIRECT", "SHARED"})
    @Tag("optimized")
    void theBoundsHoldWhileAKeyIsStripedReadAndDrained(Way way) {
        List<Hit> hits = randomHits(new Random(4096), 60_000);
        CustomAggregator<String, Hit, List<Frequent<String>>> site =
                way.on(Aggregator.builder()).buildCustom(heaviest(8));
        CustomAggregator<String, Hit, List<Frequent<String>>> drained = counting(8, List.of());
        hits.subList(0, 100).forEach(hit -> site.offer("", hit));
        assertThat(Inside.watch(site).look().contains(LaneWatch.Seen.SHARED_LANE))
                .isEqualTo(way != Way.DIRECT);

        Race.run(
                4,
                thread -> IntStream.range(25, 15_000).forEach(i -> site.offer("", hits.get(4 * i + thread))),
                () -> drained.merge(site.drain()),
                () -> assertThat(site.get("")).hasSizeLessThanOrEqualTo(8));
        drained.merge(site.drain());

        assertThat(truthOf(hits)).hasSizeGreaterThan(8);
        assertBoundsHold(drained.get(""), truthOf(hits), 8);
    }

    @Test
    void anItemThatWasCommonFromTheStartIsCountedExactlyAndTiesAscend() {
        CustomAggregator<String, String, List<Frequent<String>>> site =
                Aggregator.builder().buildCustom(Aggregates.mostFrequent(10));
        for (int i = 0; i < 1000; i++) {
            List.of("b", "a", "c", "c", "once" + i).forEach(url -> site.offer("", url));
        }

        assertThat(site.get("").subList(0, 3)).hasToString("[c=2000, a=1000, b=1000]");
        assertThat(site.get("absent")).isEmpty();
    }

    @Test
    void itemsWithOneHashCodeAreNotComparedWithEachOtherInTurn() {
        AtomicLong comparisons = new AtomicLong();
        record Twin(int number, AtomicLong comparisons) implements Comparable<Twin> {
            @Override
            public boolean equals(Object other) {
                return other instanceof Twin that && compareTo(that) == 0;
            }

            @Override
            public int hashCode() {
                return 1;
            }

            @Override
            public int compareTo(Twin other) {
                comparisons.incrementAndGet();
                return Integer.compare(number, other.number);
            }
        }
        CustomAggregator<String, Twin, List<Frequent<Twin>>> twins =
                Aggregator.builder().buildCustom(Aggregates.mostFrequent(5000));

        IntStream.range(0, 20_000).forEach(i -> twins.offer("", new Twin(i % 2 == 0 ? -1 : i, comparisons)));

        assertThat(comparisons).hasValueLessThan(20_000 * 100);
        assertThat(twins.get("").get(0).atLeast()).isEqualTo(10_000);
    }

    @Test
    @Tag("optimized")
    void aFullStateAllocatesNothingForNewItems() {
        CustomAggregator<String, String, List<Frequent<String>>> site =
                Aggregator.builder().buildCustom(Aggregates.mostFrequent(50));
        String[] urls = IntStream.range(0, 1000).mapToObj(i -> "/" + i).toArray(String[]::new);

        assertThat(Allocations.onceWarm(50, () -> {
                    for (String url : urls) {
                        site.offer("", url);
                    }
                }))
                .isZero();
    }

    @Test
    void badInputIsRefusedAndChangesNothing() {
        CustomAggregator<String, Hit, List<Frequent<String>>> site =
                counting(5, List.of(new Hit("a", 3), new Hit("b", 0)));

        assertThatIllegalArgumentException()
                .isThrownBy(() -> site.offer("", new Hit("a", -1)))
                .withMessageContainingAll("-1", "from 0 up");
        assertThatNullPointerException().isThrownBy(() -> site.offer("", new Hit(null, 1)));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Aggregates.mostFrequent(0))
                .withMessageContaining("capacity");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> site.merge(counting(6, List.of()).drain()))
                .withMessageContainingAll("heaviest(5)", "heaviest(6)");
        assertThat(site.get("")).hasToString("[a=3]");
    }

    @Test
    void instancesMergeWhereverTheirFunctionsWereWritten() {
        CustomAggregator<String, Hit, List<Frequent<String>>> other =
                Aggregator.builder().buildCustom(Aggregates.heaviest(5, hit -> hit.url, hit -> hit.bytes, STRINGS));

        other.merge(counting(5, List.of(new Hit("a", 3))).drain());

        assertThat(other.get("")).hasToString("[a=3]");
    }

    @Test
    void weightsPastALongThrowWhenReadAndStillTravel() {
        CustomAggregator<String, Hit, List<Frequent<String>>> site =
                counting(Integer.MAX_VALUE, List.of(new Hit("a", Long.MAX_VALUE)));
        assertThat(site.get("").get(0).atMost()).isEqualTo(Long.MAX_VALUE);
        SnapshotCodec<String, List<Frequent<String>>> codec =
                SnapshotCodec.of(KeyCodec.strings(), heaviest(Integer.MAX_VALUE));
        Snapshot<String, List<Frequent<String>>> merged = site.snapshot().combine(site.snapshot());
        site.offer("", new Hit("a", 1));

        assertThatThrownBy(() -> site.get("")).isInstanceOf(ArithmeticException.class);
        assertThatThrownBy(codec.fromBytes(codec.toBytes(merged))::total).isInstanceOf(ArithmeticException.class);
    }

    @Test
    void storedBoundsThatCannotBeTrueAreRefused() {
        StateCodec<?> codec = Aggregates.mostFrequent(
                        2, StateCodec.<Byte>of("byte", item -> new byte[] {item}, bytes -> bytes[0]))
                .codec()
                .orElseThrow();
        // Twice the total, the cuts, the number of items, and for each its length, byte, counter and what it has paid.
        assertThat(codec.fromBytes(new byte[] {10, 1, 2, 1, 7, 2, 1, 1, 8, 1, 0}))
                .isNotNull();

        for (byte[] forged : new byte[][] {
            {10, 3, 2, 1, 7, 2, 1, 1, 8, 1, 0},
            {10, 1, 2, 1, 7, 2, 2, 1, 8, 1, 0},
            {10, 1, 2, 1, 7, 4, 1, 1, 8, 1, 0},
            {10, 1, 2, 1, 7, 0, 1, 1, 8, 1, 0},
            {10, 1, 3, 1, 7, 1, 1, 1, 8, 1, 0, 1, 9, 1, 0},
            {3, 0, 0}
        }) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> codec.fromBytes(forged))
                    .withMessageContaining("do not agree");
        }
    }

    @Test
    void itemsThatACodecMakesEqualAreReadAsOne() {
        // As UTF-8 does to two texts that were cut in the middle of different emoji.
        StateCodec<String> initials = StateCodec.of(
                "initial", item -> new byte[] {(byte) item.charAt(0)}, bytes -> String.valueOf((char) bytes[0]));

        assertThat(storedTwice(Aggregates.distinct(9, initials), "a1", "b", "a2"))
                .containsExactly("a", "b");
        assertThat(storedTwice(Aggregates.mostFrequent(9, initials), "a1", "b", "a2"))
                .containsExactly(new Frequent<>("a", 2, 2), new Frequent<>("b", 1, 1));
        // Each of these two has paid a cut.
        assertThat(storedTwice(Aggregates.mostFrequent(3, initials), "a1", "a1", "a2", "a2", "b", "c"))
                .extracting(Frequent::item)
                .containsExactly("a", "c");
    }

    private static <R> R storedTwice(Aggregate<String, ?, R> aggregate, String... items) {
        CustomAggregator<String, String, R> counted = Aggregator.builder().buildCustom(aggregate);
        List.of(items).forEach(item -> counted.offer("", item));
        SnapshotCodec<String, R> codec = SnapshotCodec.of(KeyCodec.strings(), aggregate);
        return codec.fromBytes(codec.toBytes(codec.fromBytes(codec.toBytes(counted.snapshot()))))
                .total();
    }

    @Test
    void theTopOfMillionsOfUrlsFitsInASmallHeap() throws Exception {
        assertThat(ChildJvm.run(32, ManyUrls.class, System.getProperty("urls", "3000000")))
                .isEqualTo("100");
    }

    /** The popular ones come only in the second half. */
    static final class ManyUrls {
        public static void main(String[] arguments) {
            int urls = Integer.parseInt(arguments[0]);
            CustomAggregator<String, String, List<Frequent<String>>> site =
                    Aggregator.builder().buildCustom(Aggregates.mostFrequent(10_000));
            Race.run(2, thread -> {
                for (int i = thread; i < urls; i += 2) {
                    site.offer("", "/rare/" + i);
                    if (i > urls / 2 && i % 10 == 0) {
                        site.offer("", "/popular/" + i / 10 % 100);
                    }
                }
            });
            System.out.println(site.get("").stream()
                    .limit(100)
                    .filter(each -> each.item().startsWith("/popular"))
                    .count());
        }
    }

    @Test
    void aFullHeapLeavesNoEventHalfCounted() throws Exception {
        assertThat(ChildJvm.run(FullHeap.JVM_OPTIONS, Heap.class)).isEqualTo("whole");
    }

    static final class Heap {
        public static void main(String[] arguments) {
            List<Hit> hits = IntStream.range(0, 200)
                    .mapToObj(i -> new Hit(i % 2 == 0 ? "/" + i % 60 : colliding(i % 60, 6), i + 1))
                    .toList();
            counting(20, hits).get("");
            for (int capacity : new int[] {20, 100}) {
                CustomAggregator<String, Hit, List<Frequent<String>>> site = counting(capacity, List.of());

                boolean[] returned = FullHeap.attempt(hits.size(), i -> site.offer("", hits.get(i)));

                List<Hit> taken = IntStream.range(0, hits.size())
                        .filter(i -> returned[i])
                        .mapToObj(hits::get)
                        .toList();
                assertThat(taken.size()).isBetween(50, hits.size() - 1);
                assertBoundsHold(site.get(""), truthOf(taken), capacity);
            }
            System.out.println("whole");
        }
    }
}
