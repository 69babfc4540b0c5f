package dev.upsum;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.internal.journal.OpenJournal;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A discard is wholly in or out, wherever the process or the machine stops. */
class JournalDiscardTest {
    static Stream<Journaled<?, ?, ?>> kinds() {
        return Journaled.all().stream();
    }

    @ParameterizedTest
    @MethodSource("kinds")
    <A extends AnyAggregator<K, V>, K, V> void aCrashAtAnyStepLeavesAllOfTheKeysOrNone(Journaled<A, K, V> kind)
            throws IOException {
        Random random = new Random(kind.name().hashCode());
        boolean retains = random.nextBoolean();
        Supplier<A> fresh = () -> kind.builder()
                .build(retains ? Aggregator.builder().retainDrained() : Aggregator.builder(), Journaled.MINUTES);
        A aggregator = fresh.get();
        SimulatedDisk disk = new SimulatedDisk();
        OpenJournal journal = Journaled.open(aggregator, kind.codec(), disk, Journaled.TINY);
        List<Snapshot<K, V>> before = new ArrayList<>();
        DrainLease<K, V> lease = DrainLease.acquire(aggregator);
        for (int i = 1; i <= 24; i++) {
            kind.offer().to(aggregator, random.nextInt(4), Instant.ofEpochSecond(random.nextInt(150)), random);
            if (i == 8 || i == 16) {
                before.add(lease.drain());
            }
        }
        before.add(aggregator.snapshot());
        journal.sync();
        // In a series, some buckets of a key and not others.
        Set<K> gone = new HashSet<>(before.get(0).asMap().keySet());
        List<Snapshot<K, V>> after = before.stream()
                .map(part -> part.filter(key -> !gone.contains(key)))
                .toList();
        List<SimulatedDisk> crashes = new ArrayList<>();
        disk.hook = (call, name) -> crashes.add(random.nextBoolean() ? disk.afterKill() : disk.afterPowerCut(random));

        lease.discard(gone::contains);
        disk.hook = (call, name) -> {};

        assertThat(recover(kind, fresh.get(), disk.afterPowerCut(random))).isEqualTo(after);
        assertThat(crashes).hasSizeGreaterThan(3);
        for (SimulatedDisk crashed : crashes) {
            assertThat(recover(kind, fresh.get(), crashed)).isIn(before, after);
        }
        Inside.validate(aggregator);
    }

    /** The two batches, and then what the aggregator holds. */
    private static <A extends AnyAggregator<K, V>, K, V> List<Snapshot<K, V>> recover(
            Journaled<A, K, V> kind, A aggregator, SimulatedDisk disk) throws IOException {
        assertThat(Journaled.open(aggregator, kind.codec(), disk, Journaled.TINY)
                        .recovered()
                        .batches())
                .isEqualTo(2);
        DrainLease<K, V> lease = DrainLease.acquire(aggregator);
        return List.of(lease.drain(), lease.drain(), aggregator.snapshot());
    }

    @Test
    void cellsThatAreUsedAgainMeanwhileKeepNoTrace() throws IOException {
        Aggregator<String> usage = Aggregator.builder().build();
        SimulatedDisk disk = new SimulatedDisk();
        OpenJournal journal = Journaled.open(usage, SnapshotCodec.of(KeyCodec.strings()), disk, Journaled.TINY);
        IntStream.range(0, 20).forEach(i -> usage.offer(i + "gone".repeat(10), 1));
        assertThat(usage.drain().size()).isEqualTo(20);
        journal.checkpoint();
        disk.hook = (call, name) -> {
            if (call.equals("rename")) {
                usage.offer("k", 1);
            }
        };

        usage.discard(key -> key.endsWith("gone"));

        assertThat(usage.snapshot().asMap()).containsOnlyKeys("k");
        assertThat(disk.afterPowerCut(new Random(1)).files().values())
                .noneMatch(bytes -> new String(bytes, ISO_8859_1).contains("gone"));
    }
}
