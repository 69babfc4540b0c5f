package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.Drainable;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.TimeSeriesAggregator;
import dev.upsum.flush.Flusher;
import dev.upsum.flush.Sink;
import java.time.Duration;
import java.util.List;

/** The code in docs/flushing.md. */
final class Flushing {
    record Route(String origin, String destination) {}

    private Flushing() {}

    static void flush(Aggregator<String> latency, Sink<String, Summary> sink) {
        Flusher<String, Summary> flusher =
                Flusher.builder(latency, sink).every(Duration.ofSeconds(5)).start();
        latency.offer("/checkout", 12);
        flusher.flush();
        flusher.close();
    }

    static Flusher<Bucket<String>, Summary> wholeMinutes(
            TimeSeriesAggregator<String> minutes, Sink<Bucket<String>, Summary> sink) {
        Flusher<Bucket<String>, Summary> flusher = Flusher.builder(minutes, sink)
                .onlyClosedBuckets(Duration.ofSeconds(30))
                .start();
        return flusher;
    }

    static Sink<Route, Summary> twoSinks(Sink<Route, Summary> byRoute, Sink<String, Summary> byOrigin) {
        Sink<Route, Summary> both = batch -> {
            byRoute.write(batch);
            byOrigin.write(batch.withSnapshot(batch.snapshot().rollUp(Route::origin)));
        };
        return both;
    }

    static void closeTogether(Flusher<?, ?> usage, Flusher<?, ?> latency) {
        Flusher.closeAll(Duration.ofSeconds(20), usage, latency);
    }

    record Wrapper<K, V>(Drainable<K, V> delegate) implements Drainable<K, V> {
        @Override
        public Snapshot<K, V> snapshot() {
            return delegate.snapshot();
        }

        @Override
        public Snapshot<K, V> drain() {
            return delegate.drain();
        }

        @Override
        public void merge(Snapshot<K, V> partial) {
            delegate.merge(partial);
        }

        @Override
        public List<AnyAggregator<?, ?>> leaseTargets() {
            return delegate.leaseTargets();
        }
    }
}
