package dev.upsum.flink;

import dev.upsum.flink.Cluster.Handle;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.source.legacy.RichParallelSourceFunction;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.LatencyMarker;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;

/**
 * An input of several tasks that act one at a time, so that the task after the shuffle sees them in a known order. A
 * latency marker follows each step through the job, and the next step waits for it.
 *
 * <p>A step is a task's number and then {@code idle}, {@code active}, {@code end}, {@code mark TIME} or {@code KEY TIME
 * [VALUE]}. An event's value is its time unless one is given.
 */
final class Lockstep {
    private final List<BlockingQueue<String>> steps;
    private final Semaphore taken = new Semaphore(0);
    private final Semaphore arrived = new Semaphore(0);
    private final Handle<Lockstep> handle = Cluster.share(this);

    Lockstep(int tasks) {
        steps = Stream.<BlockingQueue<String>>generate(LinkedBlockingQueue::new)
                .limit(tasks)
                .toList();
    }

    /** A job with one task after the shuffle, and no delay in the network. */
    static StreamExecutionEnvironment job(Map<String, String> settings) {
        Map<String, String> all = new HashMap<>(settings);
        all.putIfAbsent("execution.buffer-timeout.interval", "0 ms");
        return Cluster.job(1, all);
    }

    DataStream<Event> in(StreamExecutionEnvironment job) {
        return act(job.addSource(new Reader(handle)).setParallelism(steps.size()));
    }

    /** Acts out steps that come from elsewhere, and have no task's number. */
    DataStream<Event> act(DataStream<String> actions) {
        return actions.transform("act", Types.POJO(Event.class), new Actor(handle))
                .setParallelism(steps.size());
    }

    /** Collects the rows of the one branch that reads this input. */
    <R> List<R> watch(DataStream<R> rows) {
        return Cluster.collect(rows.transform("watch", rows.getType(), new Watcher<>(handle)));
    }

    void play(String... script) throws InterruptedException {
        for (String step : script) {
            post(step);
            await(arrived, step);
        }
    }

    /** Waits only until the step's own task has taken it. */
    void post(String step) throws InterruptedException {
        String[] taskAndAction = step.split(" ", 2);
        steps.get(Integer.parseInt(taskAndAction[0])).add(taskAndAction[1]);
        await(taken, step);
    }

    /** Waits for one step that was posted to pass through the job. */
    void awaitArrival() throws InterruptedException {
        await(arrived, "a posted step");
    }

    /** Lets the steps that a checkpoint caught pass through the restored job. Now and then one had left just before. */
    void awaitRestored(int steps) throws InterruptedException {
        if (!arrived.tryAcquire(steps, 5, TimeUnit.SECONDS)) {
            arrived.drainPermits();
        }
    }

    void end() {
        steps.forEach(task -> task.add("end"));
    }

    private static void await(Semaphore signal, String step) throws InterruptedException {
        if (!signal.tryAcquire(30, TimeUnit.SECONDS)) {
            throw new AssertionError("the job is stuck at \"" + step + "\"");
        }
    }

    @SuppressWarnings("deprecation") // The newer source API needs five classes to say the same.
    private static final class Reader extends RichParallelSourceFunction<String> {
        private static final long serialVersionUID = 1L;

        private final Handle<Lockstep> handle;
        private volatile boolean cancelled;

        Reader(Handle<Lockstep> handle) {
            this.handle = handle;
        }

        @Override
        public void run(SourceContext<String> out) throws InterruptedException {
            var steps = handle.get().steps.get(getRuntimeContext().getTaskInfo().getIndexOfThisSubtask());
            while (!cancelled) {
                String step = steps.poll(20, TimeUnit.MILLISECONDS);
                if ("end".equals(step)) {
                    return;
                }
                if (step != null) {
                    synchronized (out.getCheckpointLock()) {
                        out.collect(step);
                    }
                }
            }
        }

        @Override
        public void cancel() {
            cancelled = true;
        }
    }

    private static final class Actor extends AbstractStreamOperator<Event>
            implements OneInputStreamOperator<String, Event> {
        private static final long serialVersionUID = 1L;

        private final Handle<Lockstep> handle;

        Actor(Handle<Lockstep> handle) {
            this.handle = handle;
        }

        @Override
        public void processElement(StreamRecord<String> step) {
            String[] words = step.getValue().split(" ", -1);
            switch (words[0]) {
                case "idle" -> output.emitWatermarkStatus(WatermarkStatus.IDLE);
                case "active" -> output.emitWatermarkStatus(WatermarkStatus.ACTIVE);
                case "mark" -> output.emitWatermark(new Watermark(Long.parseLong(words[1])));
                default -> {
                    long time = Long.parseLong(words[1]);
                    long value = Long.parseLong(words[words.length - 1]);
                    output.collect(new StreamRecord<>(new Event(words[0], time, value, null), time));
                }
            }
            report();
        }

        @Override
        public void finish() {
            report();
        }

        private void report() {
            output.emitLatencyMarker(new LatencyMarker(0, getOperatorID(), 0));
            handle.get().taken.release();
        }
    }

    private static final class Watcher<R> extends AbstractStreamOperator<R> implements OneInputStreamOperator<R, R> {
        private static final long serialVersionUID = 1L;

        private final Handle<Lockstep> handle;

        Watcher(Handle<Lockstep> handle) {
            this.handle = handle;
        }

        @Override
        public void processElement(StreamRecord<R> row) {
            output.collect(row);
        }

        @Override
        public void processLatencyMarker(LatencyMarker marker) {
            handle.get().arrived.release();
        }
    }
}
