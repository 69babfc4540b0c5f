package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.internal.journal.JournaledBatches;
import dev.upsum.internal.journal.OpenJournal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Cuts the power before every call to the disk and after every step of a history, and recovers from what is left each time. */
class PowerCutTest {
    private static final int STEPS = 250;
    private static final int KEYS = 12;

    /** Each event is a number of its own, and a list keeps to one stream for each key. */
    private static final Aggregate<Integer, ?, List<Integer>> LIST =
            Aggregates.list(1000, StateCodec.of(KeyCodec.ints()));

    private static final SnapshotCodec<Integer, List<Integer>> CODEC = SnapshotCodec.of(KeyCodec.ints(), LIST);

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("journal.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void nothingThatWasSyncedIsLostAndNothingIsCountedTwice(int seed) throws IOException {
        History history = new History(seed, "");
        history.run();

        assertThat(history.callsCut)
                .contains("create", "write", "sync file", "sync log", "sync names", "rename", "delete");
        assertThat(history.cutsThatLostEvents).isPositive();
    }

    @ParameterizedTest
    @ValueSource(strings = {"sync log", "sync file", "sync names"})
    void aSyncThatIsLeftOutIsCaught(String call) {
        assertThatThrownBy(() -> {
                    for (int seed = 0; seed < 4; seed++) {
                        new History(seed, call).run();
                    }
                })
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("after a power cut");
    }

    private static final class History {
        final Set<String> callsCut = new HashSet<>();
        int cutsThatLostEvents;

        private final Random random;
        private final boolean retainsDrained;
        private final boolean syncsFail;
        private final String ignoredCall;

        private final Set<Integer> offered = new HashSet<>();
        private final Set<Integer> synced = new HashSet<>();

        /** From the moment that a removal begins; and once it is synced. */
        private final Set<Integer> mayBeGone = new HashSet<>();

        private final Set<Integer> gone = new HashSet<>();

        /** What an exactly-once sink holds. */
        private final Map<String, List<Integer>> stored = new HashMap<>();

        private final List<Map.Entry<String, List<Integer>>> unsent = new ArrayList<>();
        private SimulatedDisk disk = new SimulatedDisk();
        private CustomAggregator<Integer, Integer, List<Integer>> aggregator;
        private OpenJournal journal;
        private JournaledBatches batches;
        private DrainLease<Integer, List<Integer>> lease;
        private int lastEvent;

        History(int seed, String ignoredCall) {
            this.random = new Random(seed);
            this.retainsDrained = seed % 2 == 1;
            this.syncsFail = seed % 3 == 2;
            this.ignoredCall = ignoredCall;
        }

        private CustomAggregator<Integer, Integer, List<Integer>> build() {
            AggregatorBuilder builder = Way.DIRECT.on(Aggregator.builder());
            return (retainsDrained ? builder.retainDrained() : builder).buildCustom(LIST);
        }

        void run() throws IOException {
            start();
            for (int step = 0; step < STEPS; step++) {
                try {
                    step(random.nextInt(100));
                } catch (UncheckedIOException e) {
                    assertThat(syncsFail).isTrue();
                }
                cut();
            }
            goOnAfterCut();
        }

        private void start() throws IOException {
            disk.ignoredCall = ignoredCall;
            boolean[] mayFail = {false};
            disk.hook = (call, name) -> {
                callsCut.add(call);
                cut();
                if (mayFail[0] && call.startsWith("sync") && random.nextInt(12) == 0) {
                    throw new IOException("Input/output error");
                }
            };
            aggregator = build();
            journal = Journaled.open(aggregator, CODEC, disk, Journaled.TINY);
            batches = Journaled.batchesOf(aggregator, journal);
            lease = DrainLease.acquire(aggregator);
            unsent.clear();
            while (batches.hasWaiting()) {
                drain();
            }
            mayFail[0] = syncsFail;
        }

        private void step(int choice) throws IOException {
            if (choice < 75) {
                offered.add(++lastEvent);
                aggregator.offer(random.nextInt(KEYS), lastEvent);
            } else if (choice < 78) {
                int key = random.nextInt(KEYS);
                mayBeGone.addAll(lease.undrained(key));
                aggregator.remove(key);
            } else if (choice < 83) {
                drain();
            } else if (choice < 87 && !unsent.isEmpty()) {
                batches.sync();
                stored.putIfAbsent(unsent.get(0).getKey(), unsent.get(0).getValue());
                cut();
                batches.delivered(unsent.remove(0).getKey());
            } else if (choice < 98) {
                journal.sync();
                synced.addAll(offered);
                gone.addAll(mayBeGone);
            } else {
                goOnAfterCut();
            }
        }

        private void drain() {
            Map.Entry<String, List<Integer>> batch = drain(batches, lease, "batch" + random.nextLong());
            if (batch != null) {
                unsent.add(batch);
            }
        }

        private static Map.Entry<String, List<Integer>> drain(
                JournaledBatches from, DrainLease<Integer, List<Integer>> lease, String id) {
            from.expect(id);
            Snapshot<Integer, List<Integer>> rows = lease.drain();
            JournaledBatches.Name name = from.drained();
            from.confirm();
            rows.asMap().values().forEach(events -> assertThat(events).isSorted());
            return name == null ? null : Map.entry(name.id(), rows.total());
        }

        private void goOnAfterCut() throws IOException {
            disk = disk.afterPowerCut(random);
            Set<Integer> left = new HashSet<>(recover(disk.afterKill()));
            offered.retainAll(left);
            synced.retainAll(left);
            mayBeGone.removeAll(left);
            start();
        }

        private void cut() {
            List<Integer> left = recover(disk.afterPowerCut(random));
            Set<Integer> distinct = new HashSet<>(left);
            boolean keptSynced =
                    synced.stream().allMatch(event -> distinct.contains(event) || mayBeGone.contains(event));
            assertThat(keptSynced).as("synced events, after a power cut").isTrue();
            assertThat(left.size()).as("events, after a power cut").isEqualTo(distinct.size());
            assertThat(offered.containsAll(distinct) && gone.stream().noneMatch(distinct::contains))
                    .as("only what was offered and not removed, after a power cut")
                    .isTrue();
            cutsThatLostEvents += distinct.size() + mayBeGone.size() < offered.size() - 1 ? 1 : 0;
        }

        /** What the sink would hold once a new run had flushed everything. */
        private List<Integer> recover(SimulatedDisk left) {
            CustomAggregator<Integer, Integer, List<Integer>> next = build();
            JournaledBatches waiting;
            try {
                waiting = Journaled.batchesOf(next, Journaled.open(next, CODEC, left, Journaled.TINY));
            } catch (IOException e) {
                throw new AssertionError("the journal does not open after a power cut", e);
            }
            DrainLease<Integer, List<Integer>> nextLease = DrainLease.acquire(next);
            Map<String, List<Integer>> sink = new HashMap<>(stored);
            for (var batch = drain(waiting, nextLease, "last");
                    batch != null;
                    batch = drain(waiting, nextLease, "last")) {
                sink.putIfAbsent(batch.getKey(), batch.getValue());
            }
            return sink.values().stream().flatMap(List::stream).toList();
        }
    }
}
