package dev.upsum.flink;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.api.common.JobID;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.execution.ExecutionState;
import org.apache.flink.runtime.jobgraph.JobGraph;
import org.apache.flink.runtime.jobmaster.JobResult;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A real Flink cluster of two task managers on loopback, for the tests of one class. Kryo is forbidden in its jobs. */
final class Cluster implements BeforeAllCallback, AfterAllCallback {
    private static final Map<Integer, Object> SHARED = new ConcurrentHashMap<>();
    private static final AtomicInteger HANDLES = new AtomicInteger();

    /** Lets a job's functions, which are copied to the tasks, reach an object of the test. */
    record Handle<T>(int id) implements Serializable {
        @SuppressWarnings("unchecked")
        T get() {
            return (T) SHARED.get(id);
        }
    }

    private MiniCluster flink;

    static <T> Handle<T> share(T object) {
        Handle<T> handle = new Handle<>(HANDLES.incrementAndGet());
        SHARED.put(handle.id(), object);
        return handle;
    }

    static StreamExecutionEnvironment job(int parallelism) {
        return job(parallelism, Map.of());
    }

    static StreamExecutionEnvironment job(int parallelism, Map<String, String> settings) {
        Configuration config = Configuration.fromMap(settings);
        config.setString("pipeline.generic-types", "false");
        return new StreamExecutionEnvironment(config).setParallelism(parallelism);
    }

    /** The list into which the stream's elements will go, once the job runs. */
    static <T> List<T> collect(DataStream<T> stream) {
        Handle<List<T>> rows = share(Collections.synchronizedList(new ArrayList<>()));
        stream.map(row -> rows.get().add(row)).sinkTo(new DiscardingSink<>());
        return rows.get();
    }

    @Override
    public void beforeAll(ExtensionContext context) throws Exception {
        Configuration config = new Configuration();
        for (String address : List.of(
                "rest.address",
                "rest.bind-address",
                "jobmanager.rpc.address",
                "jobmanager.bind-host",
                "taskmanager.host",
                "taskmanager.bind-host")) {
            config.setString(address, "127.0.0.1");
        }
        config.setString("rest.bind-port", "0");
        flink = new MiniCluster(new MiniClusterConfiguration.Builder()
                .setConfiguration(config)
                .setNumTaskManagers(2)
                .setNumSlotsPerTaskManager(2)
                .build());
        flink.start();
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        flink.close();
        SHARED.clear();
    }

    MiniCluster flink() {
        return flink;
    }

    JobID start(StreamExecutionEnvironment job) throws Exception {
        JobGraph graph = job.getStreamGraph().getJobGraph();
        return flink.submitJob(graph).get().getJobID();
    }

    /** Flink declines a checkpoint before this. */
    void awaitAllTasksRunning(JobID job) throws Exception {
        // A job that is still starting lists no tasks.
        while (flink.getJobStatus(job).get() != JobStatus.RUNNING
                || !flink.getExecutionGraph(job).get().getAllVertices().values().stream()
                        .flatMap(vertex -> Arrays.stream(vertex.getTaskVertices()))
                        .allMatch(task -> task.getExecutionState() == ExecutionState.RUNNING)) {
            Thread.sleep(20);
        }
    }

    /** Waits for the job to end, and throws if it failed. */
    void await(JobID job) throws Exception {
        CompletableFuture<JobResult> result = flink.requestJobResult(job);
        while (!result.isDone()) {
            try {
                result.get(10, TimeUnit.SECONDS);
            } catch (TimeoutException slow) {
                // Flink's last checkpoint can race with a task's end and fail, and the job then waits for the next.
                var unused = flink.triggerCheckpoint(job);
            }
        }
        result.get().toJobExecutionResult(getClass().getClassLoader());
    }

    void run(StreamExecutionEnvironment job) throws Exception {
        await(start(job));
    }
}
