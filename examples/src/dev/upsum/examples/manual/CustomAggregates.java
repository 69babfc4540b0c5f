package dev.upsum.examples.manual;

import dev.upsum.Aggregate;
import dev.upsum.Aggregates;
import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.StateCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The code of docs/custom-aggregates.md. */
final class CustomAggregates {
    private CustomAggregates() {}

    static String joining() {
        CustomAggregator<String, CharSequence, String> tags =
                Aggregator.builder().buildCustom(Aggregates.joining(",", 10_000));
        tags.offer("post-1", "java");
        tags.offer("post-1", "jvm");
        String joined = tags.get("post-1"); // "java,jvm"
        return joined;
    }

    record Request(String path, long nanos) {}

    static void slowest(Path file) throws IOException {
        StateCodec<Request> requests = StateCodec.of(KeyCodec.ofRecord(Request.class));
        Aggregate<Request, ?, List<Request>> slowestTen =
                Aggregates.largest(10, Comparator.comparingLong(Request::nanos), requests);
        CustomAggregator<String, Request, List<Request>> byHost =
                Aggregator.builder().buildCustom(slowestTen);
        SnapshotCodec.of(KeyCodec.strings(), slowestTen).save(byHost.snapshot(), file);
    }

    static final class GeometricMean implements Aggregate<Double, GeometricMean.State, Double> {
        record State(long count, double logSum) {}

        @Override
        public State create() {
            return new State(0, 0);
        }

        @Override
        public State add(State state, Double value) {
            return new State(state.count + 1, state.logSum + Math.log(value));
        }

        @Override
        public State combine(State into, State from) {
            return new State(into.count + from.count, into.logSum + from.logSum);
        }

        @Override
        public Double finish(State state) {
            return Math.exp(state.logSum / state.count);
        }

        @Override
        public boolean commutative() {
            return true;
        }

        @Override
        public Optional<StateCodec<State>> codec() {
            return Optional.of(StateCodec.of("geometric-mean/1", GeometricMean::toBytes, GeometricMean::fromBytes));
        }

        private static byte[] toBytes(State state) {
            return ByteBuffer.allocate(16)
                    .putLong(state.count)
                    .putDouble(state.logSum)
                    .array();
        }

        private static State fromBytes(byte[] bytes) {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            return new State(in.getLong(), in.getDouble());
        }
    }
}
