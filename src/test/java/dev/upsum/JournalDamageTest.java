package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.upsum.internal.journal.OpenJournal;
import dev.upsum.internal.journal.Salvager;
import dev.upsum.internal.journal.Sizes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Damage to what was synced is refused, or has no effect. A salvaged journal opens, and makes nothing up. */
class JournalDamageTest {
    /** Each event is a number of its own. */
    private static final Aggregate<Integer, ?, List<Integer>> LIST =
            Aggregates.list(1000, StateCodec.of(KeyCodec.ints()));

    private static final SnapshotCodec<Integer, List<Integer>> CODEC = SnapshotCodec.of(KeyCodec.ints(), LIST);

    private final SimulatedDisk disk = new SimulatedDisk();
    private final CustomAggregator<Integer, Integer, List<Integer>> events =
            Aggregator.builder().buildCustom(LIST);
    private int lastEvent;
    private List<Integer> undelivered;
    private int refusals;
    private int partlySalvaged;

    private void offer(int count) {
        for (int i = 0; i < count; i++) {
            events.offer(++lastEvent % 7, lastEvent);
        }
    }

    /** A checkpoint with rows and a batch, and then a log with offers, a delivery and another batch. */
    private void writeHistory(boolean closes) throws IOException {
        OpenJournal journal = Journaled.open(events, CODEC, disk, new Sizes(128, 1 << 20, 1, 60, 8));
        DrainLease<Integer, List<Integer>> lease = DrainLease.acquire(events);
        offer(10);
        assertThat(lease.drain().total()).hasSize(10);
        offer(20);
        journal.checkpoint();
        offer(10);
        lease.delivered();
        assertThat(lease.drain().total()).hasSize(30);
        offer(20);
        journal.sync();
        if (closes) {
            journal.close();
        }
        undelivered = recover(disk.afterKill());
        assertThat(undelivered).hasSize(50);
    }

    private static List<Integer> recover(SimulatedDisk from) throws IOException {
        CustomAggregator<Integer, Integer, List<Integer>> next =
                Aggregator.builder().buildCustom(LIST);
        Journaled.open(next, CODEC, from, Journaled.TINY);
        DrainLease<Integer, List<Integer>> lease = DrainLease.acquire(next);
        List<Integer> found = new ArrayList<>();
        for (List<Integer> batch = lease.drain().total();
                !batch.isEmpty();
                batch = lease.drain().total()) {
            found.addAll(batch);
        }
        return found.stream().sorted().toList();
    }

    private void check(String file, String damage, Consumer<Map<String, byte[]>> change) throws IOException {
        Map<String, byte[]> files = disk.files();
        change.accept(files);
        SimulatedDisk damaged = SimulatedDisk.of(files);
        try {
            assertThat(recover(damaged.afterKill())).as(damage).isEqualTo(undelivered);
            assertThat(Salvager.salvage(damaged)).as(damage).isEmpty();
        } catch (IOException refused) {
            refusals++;
            assertThat(refused).as(damage).hasMessageContaining("disk/" + file);
            assertThat(Salvager.salvage(damaged)).as(damage).isNotEmpty();
            assertThat(Salvager.salvage(damaged))
                    .as("a second salvage, after %s", damage)
                    .isEmpty();
            SimulatedDisk afterCut = damaged.afterPowerCut(new Random(refusals));
            List<Integer> kept = recover(damaged);
            assertThat(recover(afterCut))
                    .as("a power cut after the salvage of %s", damage)
                    .isEqualTo(kept);
            assertThat(kept).as(damage).doesNotHaveDuplicates().allMatch(event -> event >= 1 && event <= lastEvent);
            assertThat(damaged.openInputs).as("files left open").hasValue(0);
            partlySalvaged += kept.size() > 10 ? 1 : 0;
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anyByteMayChange(boolean closes) throws IOException {
        writeHistory(closes);
        Random random = new Random(1);

        for (Map.Entry<String, byte[]> file : disk.files().entrySet()) {
            String name = file.getKey();
            for (int i = 0; i < file.getValue().length; i += file.getValue()[i] == 0 ? 1 + random.nextInt(16) : 1) {
                int at = i;
                check(
                        name,
                        "a bit of byte " + at + " of " + name,
                        files -> files.get(name)[at] ^= (byte) (1 << random.nextInt(8)));
            }
        }

        assertThat(partlySalvaged).isGreaterThan(500).isGreaterThan(refusals * 9 / 10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCheckpointThatHasLostOnlyItsFirstOrLastBlockIsSalvagedWhole(boolean first) throws IOException {
        writeHistory(true);
        Map<String, byte[]> files = disk.files();
        byte[] checkpoint = files.get("checkpoint");
        checkpoint[first ? 20 : checkpoint.length - 1] ^= 1;
        SimulatedDisk damaged = SimulatedDisk.of(files);

        assertThat(Salvager.salvage(damaged)).isNotEmpty();
        assertThat(recover(damaged)).isEqualTo(undelivered);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anyFileMayBeCutShortBlankedOrMissing(boolean closes) throws IOException {
        writeHistory(closes);

        for (Map.Entry<String, byte[]> file : disk.files().entrySet()) {
            String name = file.getKey();
            int length = file.getValue().length;
            check(name, "no " + name, files -> files.remove(name));
            for (int i = 0; i < length; i += 1 + length / 100) {
                int at = i;
                check(name, name + " cut at " + at, files -> files.put(name, Arrays.copyOf(files.get(name), at)));
                check(
                        name,
                        name + " blank at " + at,
                        files -> Arrays.fill(files.get(name), at, Math.min(length, at + 64), (byte) 0));
            }
        }

        assertThat(refusals).isGreaterThan(300);
    }

    /** Lists are logged as states. Summaries are logged as events, most of which recovery reads another way. */
    @Test
    void anyByteOfARunOfEventsMayChange() throws IOException {
        SnapshotCodec<String, Summary> codec = SnapshotCodec.of(KeyCodec.strings());
        Aggregator<String> totals = Aggregator.builder().build();
        OpenJournal journal = Journaled.open(totals, codec, disk, Journaled.TINY);
        IntStream.range(0, 12).forEach(i -> totals.offer("k" + i % 2, i));
        journal.close();

        for (int at = 0; at < disk.length("log-1-0"); at++) {
            Map<String, byte[]> files = disk.files();
            files.get("log-1-0")[at] ^= 1;
            Aggregator<String> next = Aggregator.builder().build();
            try {
                OpenJournal opened = Journaled.open(next, codec, SimulatedDisk.of(files), Journaled.TINY);
                assertThat(next.snapshot()).isEqualTo(totals.snapshot());
                assertThat(opened.recovered().usualRecords()).isGreaterThan(5);
            } catch (IOException refused) {
                assertThat(refused).hasMessageContaining("log-1-0");
                refusals++;
            }
        }
        assertThat(refusals).isBetween(12 * 28, 500);
    }

    @Test
    void aDrainThatOnlyACheckpointSyncedIsNotUndoneBySalvage() throws IOException {
        OpenJournal journal = Journaled.open(events, CODEC, disk, new Sizes(128, 1 << 20, 1, 60, 8));
        DrainLease<Integer, List<Integer>> lease = DrainLease.acquire(events);
        // Enough keys for several slices.
        IntStream.range(0, 600).forEach(key -> events.offer(key, ++lastEvent));
        disk.hook = (call, name) -> {
            if (call.equals("write")) {
                disk.hook = (later, other) -> {};
                assertThat(lease.drain().size()).isEqualTo(600);
            }
        };
        journal.checkpoint();
        journal.sync();
        undelivered = recover(disk.afterKill());

        check("log-1-0", "no log", files -> files.keySet().removeIf(name -> name.startsWith("log")));

        assertThat(refusals).isOne();
    }

    @Test
    void whatLostDrainsTookNeedsNoRoomAfterASalvage() throws IOException {
        SimulatedDisk damaged = salvagedWithoutItsControlStream(first -> {
            for (int key = 0; key < 3; key++) {
                first.offer(key, key);
                assertThat(first.drain().size()).isOne();
            }
            first.offer(9, 9);
        });

        CustomAggregator<Integer, Integer, List<Integer>> next = forTwoKeys();
        Journaled.open(next, CODEC, damaged, Journaled.TINY);
        assertThat(next.snapshot().total()).containsExactly(9);
    }

    @Test
    void salvageKeepsTheBucketsThatNoLostDrainCanHaveTaken() throws IOException {
        SnapshotCodec<Bucket<Integer>, List<Integer>> codec =
                SnapshotCodec.of(KeyCodec.bucketed(KeyCodec.ints()), LIST);
        CustomTimeSeries<Integer, Integer, List<Integer>> first =
                Aggregator.builder().buildTimeSeries(Journaled.MINUTES, LIST);
        OpenJournal journal = Journaled.open(first, codec, disk, Journaled.TINY);
        IntStream.range(0, 3).forEach(minute -> first.offer(0, minute, Instant.ofEpochSecond(60L * minute)));
        assertThat(first.drainBefore(Instant.ofEpochSecond(120)).total()).containsExactly(0, 1);
        first.offer(0, -1, Instant.EPOCH);
        assertThat(first.drainBefore(Instant.ofEpochSecond(60)).total()).containsExactly(-1);

        CustomTimeSeries<Integer, Integer, List<Integer>> next =
                Aggregator.builder().buildTimeSeries(Journaled.MINUTES, LIST);
        Journaled.open(next, codec, salvagedWithoutItsControlStream(journal), Journaled.TINY);

        assertThat(next.get(0)).containsExactly(2);
    }

    @Test
    void keysThatLostRemovalsTookNeedRoomAndTheRefusalSaysHowToGoOn() throws IOException {
        SimulatedDisk damaged = salvagedWithoutItsControlStream(first -> {
            for (int key = 0; key < 3; key++) {
                first.offer(key, key);
                first.remove(key);
            }
        });

        assertThatIllegalArgumentException()
                .isThrownBy(() -> Journaled.open(forTwoKeys(), CODEC, damaged, Journaled.TINY))
                .withMessageContainingAll("maxKeys(2)", "salvage", "higher limit");
        OpenJournal roomy = Journaled.open(events, CODEC, damaged, Journaled.TINY);
        assertThat(events.drain().total()).containsExactlyInAnyOrder(0, 1, 2);
        roomy.close();
        Journaled.open(events, CODEC, damaged, Journaled.TINY).close();
        assertThat(Journaled.open(forTwoKeys(), CODEC, damaged, Journaled.TINY)
                        .recovered()
                        .keys())
                .isZero();
    }

    private static CustomAggregator<Integer, Integer, List<Integer>> forTwoKeys() {
        return Aggregator.builder().maxKeys(2, WhenFull.FOLD).buildCustom(LIST);
    }

    private SimulatedDisk salvagedWithoutItsControlStream(
            Consumer<CustomAggregator<Integer, Integer, List<Integer>>> history) throws IOException {
        CustomAggregator<Integer, Integer, List<Integer>> first = forTwoKeys();
        OpenJournal journal = Journaled.open(first, CODEC, disk, Journaled.TINY);
        history.accept(first);
        return salvagedWithoutItsControlStream(journal);
    }

    private SimulatedDisk salvagedWithoutItsControlStream(OpenJournal journal) throws IOException {
        journal.close();
        Map<String, byte[]> files = disk.files();
        // The second cell begins that stream.
        files.get("log-1-0")[Journaled.TINY.cellBytes() + 20] ^= 1;
        SimulatedDisk damaged = SimulatedDisk.of(files);
        assertThat(Salvager.salvage(damaged)).singleElement().asString().contains("drains");
        return damaged;
    }

    @Test
    void aTornRecordThatWasNeverSyncedIsDropped() throws IOException {
        writeHistory(false);
        Map<String, byte[]> before = disk.files();
        offer(1);
        int tears = 0;

        for (Map.Entry<String, byte[]> file : disk.files().entrySet()) {
            for (int at = 0; at < file.getValue().length; at++) {
                Map<String, byte[]> torn = disk.files();
                byte old = before.containsKey(file.getKey()) ? before.get(file.getKey())[at] : 0;
                if (old != file.getValue()[at]) {
                    torn.get(file.getKey())[at] = old;
                    assertThat(Salvager.salvage(SimulatedDisk.of(torn))).isEmpty();
                    assertThat(recover(SimulatedDisk.of(torn))).isEqualTo(undelivered);
                    tears++;
                }
            }
        }

        assertThat(tears).isGreaterThan(8);
    }

    @Test
    void aDrainWhoseOffersAPowerCutTookIsNoBatch() throws IOException {
        Journaled.open(events, CODEC, disk, Journaled.TINY);
        offer(1);
        assertThat(DrainLease.acquire(events).drain().size()).isOne();
        Map<String, byte[]> files = disk.files();
        assertThat(batchesIn(files)).isOne();

        // The first cell has the offer.
        Arrays.fill(files.get("log-1-0"), 0, Journaled.TINY.cellBytes(), (byte) 0);

        assertThat(batchesIn(files)).isZero();
    }

    private static int batchesIn(Map<String, byte[]> files) throws IOException {
        return Journaled.open(Aggregator.builder().buildCustom(LIST), CODEC, SimulatedDisk.of(files), Journaled.TINY)
                .recovered()
                .batches();
    }

    @Test
    void anOldCheckpointAmongNewerFilesIsRefused() throws IOException {
        OpenJournal journal = Journaled.open(events, CODEC, disk, Journaled.TINY);
        byte[] old = disk.files().get("checkpoint");
        offer(5);
        journal.checkpoint();
        Map<String, byte[]> files = disk.files();
        files.put("checkpoint", old);

        assertThatIOException()
                .isThrownBy(() -> recover(SimulatedDisk.of(files)))
                .withMessageContaining("older than the log");
    }

    @Test
    void theReportNamesTheFileAndWhatComesBeforeTheDamageIsKept(@TempDir Path parent) throws IOException {
        Path directory = parent.resolve("journal");
        Journal journal = Journal.open(events, directory, CODEC);
        for (int event = 0; event < 100; event++) {
            events.offer(1, event);
        }
        journal.close();
        assertThat(Journal.salvage(directory)).hasToString("SalvageReport[nothing was damaged]");
        Map<String, byte[]> files = Directories.read(directory);
        files.get("log-1-0")[1000] ^= 1;
        Directories.write(files, directory);
        CustomAggregator<Integer, Integer, List<Integer>> next =
                Aggregator.builder().buildCustom(LIST);

        assertThatIOException()
                .isThrownBy(() -> Journal.open(next, directory, CODEC))
                .withMessageContainingAll(directory.resolve("log-1-0").toString(), "salvage");
        SalvageReport report = Journal.salvage(directory);
        Journal.open(next, directory, CODEC).close();

        assertThat(report.losses()).singleElement().asString().contains("log-1-0", report.bytesLeftOut() + " bytes");
        assertThat(next.get(1))
                .hasSizeBetween(40, 80)
                .isEqualTo(events.get(1).subList(0, next.get(1).size()));
    }
}
