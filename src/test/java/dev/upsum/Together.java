package dev.upsum;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.function.IntConsumer;

/** Runs a task on several threads at once, and passes on what they throw. */
public final class Together {
    private Together() {}

    public static void run(int threads, IntConsumer task) throws Exception {
        CyclicBarrier start = new CyclicBarrier(threads);
        List<FutureTask<Integer>> running = new ArrayList<>();
        for (int i = 0; i < threads; i++) {
            int index = i;
            running.add(new FutureTask<>(() -> {
                start.await();
                task.accept(index);
                return index;
            }));
            new Thread(running.get(i)).start();
        }
        for (FutureTask<Integer> each : running) {
            each.get();
        }
    }
}
