package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.nio.file.Path;
import java.time.Duration;

/** The code in docs/flushing.md. */
final class Flushing {
    record Route(String origin, String destination) {}

    private Flushing() {}

    static void flush(Aggregator<String> latency, Sink<String, Summary> sink, Path directory) {
        Flusher<String, Summary> flusher = Flusher.builder(latency, sink)
                .every(Duration.ofSeconds(5))
                .spoolTo(directory, SnapshotCodec.of(KeyCodec.strings()))
                .start();
        latency.offer("/checkout", 12);
        flusher.flush();
        flusher.close();
    }

    static Sink<Route, Summary> twoSinks(Sink<Route, Summary> byRoute, Sink<String, Summary> byOrigin) {
        Sink<Route, Summary> both = batch -> {
            byRoute.write(batch);
            byOrigin.write(batch.withSnapshot(batch.snapshot().rollUp(Route::origin)));
        };
        return both;
    }
}
