package dev.upsum.examples.manual;

import dev.upsum.AnyAggregator;
import dev.upsum.Bucket;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.Summary;
import dev.upsum.Totals;
import dev.upsum.flush.Sink;
import dev.upsum.postgres.PostgresDdl;
import dev.upsum.postgres.PostgresTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The code of docs/postgres-changes.md. */
final class Changes {
    private Changes() {}

    record Regional(String tenant, String region) {}

    static List<String> scripts(
            KeyCodec<String> keys, Drainable<String, Totals> first, Drainable<String, Totals> second) {
        PostgresDdl<String> ddl =
                PostgresDdl.of("usage", keys).inSchema("billing").withHllFrom("public");
        String create = ddl.create(first);
        String upgrade = ddl.upgrade(List.of(first, second));
        return List.of(create, upgrade);
    }

    static void addKeyField(PostgresTable<Bucket<String>, Totals> old, PostgresTable<Bucket<Regional>, Totals> wider) {
        Snapshot<Bucket<Regional>, Totals> history =
                old.snapshot().rollUp(row -> new Bucket<>(new Regional(row.key(), "unknown"), row.start()));
        Map<String, Long> positions = new HashMap<>(old.positions());
        positions.put("history", 1L); // a second run throws, and adds nothing
        wider.commit(history, Map.of(), positions);
    }

    static <K> Snapshot<K, Totals> asMeasure(Snapshot<K, Summary> old, String measure, ResultParts<Totals> to) {
        ResultParts<Summary> from = ResultParts.of(old);
        List<String> names = from.list().stream().map(ResultPart::name).toList();
        Function<ResultState<Summary>, ResultState<Totals>> convert = state -> {
            List<Object> values = from.split(state);
            return to.join(to.list().stream()
                    .map(part -> part.measure().orElse(measure).equals(measure)
                            ? values.get(names.indexOf(part.name()))
                            : null)
                    .toList());
        };
        Map<K, ResultState<Totals>> states = new HashMap<>();
        old.states().forEach((key, state) -> states.put(key, convert.apply(state)));
        return Snapshot.ofStates(states.entrySet(), convert.apply(old.overflowState()), null);
    }

    static Sink<Bucket<String>, Summary> forOldBatches(
            PostgresTable<Bucket<String>, Totals> calls, AnyAggregator<Bucket<String>, Totals> measures) {
        ResultParts<Totals> parts = ResultParts.of(measures.emptySnapshot());
        Sink<Bucket<String>, Summary> sink =
                batch -> calls.write(batch.withSnapshot(asMeasure(batch.snapshot(), "millis", parts)));
        return sink;
    }
}
