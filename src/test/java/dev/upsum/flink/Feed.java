package dev.upsum.flink;

import dev.upsum.flink.Cluster.Handle;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.runtime.state.FunctionInitializationContext;
import org.apache.flink.runtime.state.FunctionSnapshotContext;
import org.apache.flink.streaming.api.checkpoint.CheckpointedFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.watermark.Watermark;

/**
 * A replayable input that a test can hold back or break. Its events are dealt to twelve partitions, whose positions are
 * checkpointed. Watermarks are as high as they can be without making an event late, so a partial state that is held a
 * moment too long is lost.
 */
final class Feed {
    private static final int PARTITIONS = 12;

    private final List<Event> events;
    private final long[] earliestFrom;
    private final AtomicInteger emitted = new AtomicInteger();
    private final AtomicBoolean failAtLimit = new AtomicBoolean();
    private volatile int limit;

    Feed(List<Event> events) {
        this.events = events;
        this.limit = events.size();
        this.earliestFrom = new long[events.size()];
        for (int i = events.size() - 1; i >= 0; i--) {
            long later = i + PARTITIONS < events.size() ? earliestFrom[i + PARTITIONS] : Long.MAX_VALUE;
            earliestFrom[i] = Math.min(events.get(i).millis(), later);
        }
    }

    DataStream<Event> in(StreamExecutionEnvironment job) {
        return job.addSource(new Reader(Cluster.share(this))).uid("feed-" + events.size());
    }

    /** Lets through only the first events. */
    void allow(int count) {
        limit = count;
    }

    /** Lets everything through, and has one task fail when it has sent its share. */
    void allowAllThenFailOnce() {
        failAtLimit.set(true);
        limit = events.size();
    }

    boolean hasFailed() {
        return !failAtLimit.get();
    }

    /** Counts replayed events again. */
    int emitted() {
        return emitted.get();
    }

    void awaitEmitted(int count) throws InterruptedException {
        while (emitted.get() < count) {
            Thread.sleep(5);
        }
    }

    @SuppressWarnings("deprecation") // The newer source API needs five classes to say the same.
    private static final class Reader extends RichParallelSourceFunction<Event> implements CheckpointedFunction {
        private static final long serialVersionUID = 1L;

        private final Handle<Feed> handle;
        private final List<Integer> positions = new ArrayList<>();
        private transient ListState<Integer> saved;
        private volatile boolean cancelled;

        Reader(Handle<Feed> handle) {
            this.handle = handle;
        }

        @Override
        public void initializeState(FunctionInitializationContext context) throws Exception {
            saved = context.getOperatorStateStore().getListState(new ListStateDescriptor<>("positions", Types.INT));
            saved.get().forEach(positions::add);
            if (!context.isRestored()) {
                var task = getRuntimeContext().getTaskInfo();
                for (int p = task.getIndexOfThisSubtask(); p < PARTITIONS; p += task.getNumberOfParallelSubtasks()) {
                    positions.add(p);
                }
            }
        }

        @Override
        public void snapshotState(FunctionSnapshotContext context) throws Exception {
            saved.update(positions);
        }

        @Override
        public void run(SourceContext<Event> out) throws InterruptedException {
            Feed feed = handle.get();
            while (!cancelled && positions.stream().anyMatch(position -> position < feed.events.size())) {
                if (!emitRound(feed, out)) {
                    Thread.sleep(5);
                }
            }
            if (feed.failAtLimit.getAndSet(false)) {
                throw new IllegalStateException("planted by the test");
            }
        }

        private boolean emitRound(Feed feed, SourceContext<Event> out) {
            boolean any = false;
            long earliest = Long.MAX_VALUE;
            synchronized (out.getCheckpointLock()) {
                for (int i = 0; i < positions.size(); i++) {
                    int position = positions.get(i);
                    if (position < feed.limit) {
                        Event event = feed.events.get(position);
                        out.collectWithTimestamp(event, event.millis());
                        feed.emitted.incrementAndGet();
                        position += PARTITIONS;
                        positions.set(i, position);
                        any = true;
                    }
                    if (position < feed.events.size()) {
                        earliest = Math.min(earliest, feed.earliestFrom[position]);
                    }
                }
                if (any) {
                    out.emitWatermark(new Watermark(earliest - 1));
                }
            }
            return any;
        }

        @Override
        public void cancel() {
            cancelled = true;
        }
    }
}
