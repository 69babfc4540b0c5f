package dev.upsum.benchmarks.offers;

import dev.upsum.WhenFull;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A contender that holds every key, the events for it, and whatever else runs in its JVM. */
@State(Scope.Benchmark)
public class Scene {
    @Param("UPSUM")
    public Contender contender;

    @Param("UNIFORM")
    public Workload workload;

    @Param("OFFER")
    public Call call;

    /** 0 for no cap. */
    @Param("0")
    public long maxKeys;

    @Param("FOLD")
    public WhenFull whenFull;

    /** 0 for no drains. An iteration should last a multiple of this. */
    @Param("0")
    public long drainMillis;

    @Param("false")
    public boolean otherAggregators;

    Inputs inputs;
    private final AtomicLong keysGiven = new AtomicLong();
    private Totals totals;
    private Feed feed;
    private @Nullable Drainer drainer;

    /** One thread's way into the scene. */
    static final class Writer {
        private final Feed feed;
        private final Totals totals;
        private final Share share;

        private Writer(Feed feed, Totals totals, Share share) {
            this.feed = feed;
            this.totals = totals;
            this.share = share;
        }

        double offerBatch() {
            int from = share.nextBatch();
            return feed.send(totals, from, from + Events.BATCH);
        }
    }

    @Setup
    public void prepare() {
        if (otherAggregators) {
            OtherAggregators.exercise();
        }
        inputs = new Inputs(workload);
        feed = Feed.of(workload, call, inputs.events);
        totals = contender.create(workload, new Cap(maxKeys, whenFull));
        giveEveryKey(totals);
        if (drainMillis > 0) {
            drainer = new Drainer(totals::drain, drainMillis);
        }
    }

    private void giveEveryKey(Totals empty) {
        Feed.of(workload, Call.OFFER, Events.onePerKey(workload)).send(empty, 0, workload.keys);
        keysGiven.addAndGet(workload.keys);
        // Otherwise the first collections of the measurement would still be moving the new cells.
        System.gc();
    }

    /** Called by the thread that will write, so that what it writes to lies apart from the others'. */
    Writer writer(int thread, int threads) {
        Totals own = totals.forThread();
        if (!own.equals(totals)) {
            giveEveryKey(own);
        }
        return new Writer(feed, own, inputs.share(thread, threads));
    }

    /** Called once all writers have stopped. */
    void checkNothingWasLost() throws InterruptedException, ExecutionException {
        Tally drained = drainer == null ? Tally.NOTHING : drainer.stop();
        drained.plus(totals.tally()).mustEqual(inputs.offered().plus(Tally.ones(keysGiven.get())));
    }
}
