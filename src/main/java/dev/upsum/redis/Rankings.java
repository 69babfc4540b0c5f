package dev.upsum.redis;

import dev.upsum.ResultState;
import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.StoreLayout;
import dev.upsum.store.internal.StoreLayout.Delta;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The scores of rows, by the name of their ranking. Thread-safe. */
record Rankings<V>(Map<String, ToDoubleFunction<? super V>> byName) {
    private static final System.Logger LOG = System.getLogger(RedisStore.class.getName());
    private static final String UNRANKED = "";

    /** For each ranking in turn, the score of each row, which is empty if it has none. */
    List<String> scoresOf(List<Delta<V>> step, List<String> merged, StoreLayout<?, V> layout) {
        List<ResultState<V>> states = byName.isEmpty()
                ? List.of()
                : merged.stream().map(layout::stateOf).toList();
        List<String> scores = new ArrayList<>();
        byName.forEach((name, score) -> {
            boolean hasWarned = false;
            for (int i = 0; i < step.size(); i++) {
                RowId id = step.get(i).id();
                double value = Double.NaN;
                try {
                    value = id.equals(RowId.OVERFLOW)
                            ? value
                            : score.applyAsDouble(states.get(i).result());
                } catch (Exception e) {
                    // No retry would mend it, and the totals of every key would wait behind this one.
                    if (!hasWarned) {
                        LOG.log(
                                System.Logger.Level.WARNING,
                                "The ranking " + name + " leaves out keys such as " + id.text(),
                                e);
                        hasWarned = true;
                    }
                }
                scores.add(Double.isNaN(value) ? UNRANKED : Double.toString(value));
            }
        });
        return scores;
    }
}
