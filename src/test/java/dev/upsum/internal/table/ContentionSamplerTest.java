package dev.upsum.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ContentionSamplerTest {
    private static final int WINDOW = 512;
    private static final int WRITES_A_TURN = 64;

    /** Several, as a pause of the JVM spoils one, and too few for a long run. */
    private static final int WINDOWS = 5;

    private final Shard shard = new Shard();
    private final ContentionSampler sampler = new ContentionSampler(WINDOW, false);

    private boolean asksForLanes(Runnable beforeEachTurn) throws Exception {
        boolean asks = false;
        for (int turn = 0; turn < WINDOWS * WINDOW / WRITES_A_TURN; turn++) {
            beforeEachTurn.run();
            FutureTask<Long> asked = new FutureTask<>(() -> IntStream.range(0, WRITES_A_TURN)
                    .filter(write -> sampler.noteWrite(shard))
                    .count());
            new Thread(asked).start();
            asks |= asked.get() > 0;
        }
        return asks;
    }

    private void failToTake() {
        shard.hold(() -> assertThat(shard.tryTake(0)).isFalse());
    }

    private void queue(int writers) {
        IntStream.range(0, writers).forEach(writer -> shard.arrive());
        IntStream.range(0, writers).forEach(writer -> shard.enter());
    }

    @Test
    void writersThatFindTheShardTakenEarnLanes() throws Exception {
        assertThat(asksForLanes(this::failToTake)).isTrue();
    }

    @Test
    void soDoThoseThatQueueForItsMonitor() throws Exception {
        assertThat(asksForLanes(() -> queue(2))).isTrue();
    }

    @Test
    void thoseThatOnlyMetInAnEarlierWindowDoNot() throws Exception {
        failToTake();

        assertThat(asksForLanes(() -> queue(1))).isFalse();
    }
}
