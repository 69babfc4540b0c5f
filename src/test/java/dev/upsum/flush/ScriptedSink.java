package dev.upsum.flush;

import dev.upsum.Summary;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;

/** A sink that can be made to fail or to hang, and remembers every try. */
final class ScriptedSink implements Sink<String, Summary> {
    final List<Batch<String, Summary>> tried = new CopyOnWriteArrayList<>();
    final List<Batch<String, Summary>> accepted = new CopyOnWriteArrayList<>();
    volatile boolean failing;

    private final Semaphore open = new Semaphore(1);

    @Override
    public void write(Batch<String, Summary> batch) throws IOException {
        tried.add(batch);
        open.acquireUninterruptibly();
        open.release();
        if (failing) {
            throw new IOException("the sink is down");
        }
        accepted.add(batch);
    }

    /** Not even an interrupt ends the hang. */
    void hang() {
        open.acquireUninterruptibly();
    }

    void resume() {
        open.release();
    }

    List<Long> acceptedSums() {
        return accepted.stream()
                .map(batch -> batch.snapshot().total().sumAsLong())
                .toList();
    }

    static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(1);
        }
    }
}
