package dev.upsum.examples.manual;

import dev.upsum.Aggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** The code of docs/partial-states.md. */
final class PartialStates {
    record Route(String origin, String destination) {}

    private PartialStates() {}

    static double combine(Snapshot<Route, Summary> east, Snapshot<Route, Summary> west) {
        Snapshot<Route, Summary> everywhere = east.combine(west);
        Snapshot<String, Summary> byOrigin = everywhere.rollUp(Route::origin);
        double p99 = byOrigin.total().quantile(0.99);
        return p99;
    }

    static void saveAndLoad(Aggregator<Route> delays, Aggregator<Route> restarted, Path file) throws IOException {
        SnapshotCodec<Route, Summary> codec = SnapshotCodec.of(KeyCodec.ofRecord(Route.class));
        codec.save(delays.snapshot(), file);
        restarted.merge(codec.load(file));
    }

    static void partition(Aggregator<String> local, List<Aggregator<String>> receivers) {
        List<Snapshot<String, Summary>> parts = local.drain().partition(receivers.size(), KeyCodec.strings());
        for (int i = 0; i < parts.size(); i++) {
            receivers.get(i).merge(parts.get(i));
        }
    }
}
