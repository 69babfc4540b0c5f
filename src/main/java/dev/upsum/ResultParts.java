package dev.upsum;

import dev.upsum.internal.aggregates.CustomType;
import dev.upsum.internal.measures.AllOf;
import dev.upsum.internal.parts.PartMerger;
import dev.upsum.internal.parts.Splitter;
import dev.upsum.internal.state.StateType;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For authors of stores: any result with a stored form, as a list of named parts that merge one by one. So a store can give each part a
 * column or a field, and need know no statistic or measure. The first part is the number of events. Immutable and thread-safe.
 *
 * @param <V> the result
 */
public final class ResultParts<V> {
    private final StateType<V> type;
    private final StateForm<V> form;
    private final Splitter splitter;
    private final List<ResultPart> parts;

    private ResultParts(StateType<V> type, StateForm<V> form, Splitter splitter) {
        this.type = type;
        this.form = form;
        this.splitter = splitter;
        this.parts = splitter.parts().stream().map(ResultPart::new).toList();
    }

    /**
     * The parts of a snapshot's results. {@link AnyAggregator#emptySnapshot} will do.
     *
     * @throws IllegalArgumentException if its aggregate, or one of its measures, has no {@link Aggregate#codec}
     */
    @SuppressWarnings("unchecked") // The settings decide the type of the results.
    public static <V> ResultParts<V> of(Snapshot<?, V> snapshot) {
        StateType<V> type = snapshot.type;
        if (type.settings instanceof Statistics statistics) {
            return new ResultParts<>(type, (StateForm<V>) new StateForm.Summaries(), new SummarySplitter(statistics));
        }
        StateForm<V> form = StateForm.of((Aggregate<?, ?, V>) type.settings);
        return new ResultParts<>(
                type,
                form,
                type.settings instanceof AllOf<?, ?> measures
                        ? measures.splitter()
                        : ((CustomType<?, ?, V>) type).asBytes());
    }

    /** The parts, in the order of their values. Measures come as they were listed. */
    public List<ResultPart> list() {
        return parts;
    }

    /** The codec of snapshots of these results. */
    public <K> SnapshotCodec<K, V> codec(KeyCodec<K> keys) {
        return new SnapshotCodec<>(keys, form);
    }

    /**
     * Refuses the parts of other results, unless each is among these: they have the same settings, or some of these measures.
     *
     * @throws IllegalArgumentException to refuse
     */
    public void requireAll(ResultParts<?> others) {
        Set<ResultPart> own = new HashSet<>(parts);
        if (!own.containsAll(others.parts)) {
            throw new IllegalArgumentException("it keeps " + type.settings + ", but the snapshot has "
                    + others.type.settings + "; write it to a store with its own settings");
        }
    }

    /** The state of no events. */
    public ResultState<V> empty() {
        return new ResultState<>(type, type.format.newRow());
    }

    /**
     * A value for each part, in a new list of that size. Of a state with events, no count or sum is null.
     *
     * @throws IllegalArgumentException if the state was made with other settings
     */
    public List<@Nullable Object> split(ResultState<V> state) {
        type.requireMatch(state.type);
        @Nullable Object[] values = new Object[parts.size()];
        if (state.count() > 0) {
            splitter.split(state.row, values, 0);
        }
        return Arrays.asList(values);
    }

    /**
     * The state that has these values, one for each part.
     *
     * @throws IllegalArgumentException if no events could give them
     */
    public ResultState<V> join(List<? extends @Nullable Object> values) {
        @Nullable Object[] own = checked(values);
        return Splitter.countOf(own[0]) == 0 ? empty() : new ResultState<>(type, splitter.join(own, 0));
    }

    private @Nullable Object[] checked(List<? extends @Nullable Object> values) {
        if (values.size() != parts.size()) {
            throw new IllegalArgumentException("expected a value for each of " + parts + ", but got " + values.size());
        }
        @Nullable Object[] own = new Object[parts.size()];
        Arrays.setAll(own, i -> parts.get(i).checked(values.get(i)));
        return own;
    }

    /** A new merger, with no values. */
    public Merger merger() {
        return new Merger();
    }

    /**
     * Merges lists of values part by part, and joins them. So a database may merge the parts that it can, and send the others in lists
     * of their own, with null for the rest. For one thread.
     */
    public final class Merger {
        private final PartMerger[] mergers = new PartMerger[parts.size()];

        private Merger() {
            Arrays.setAll(mergers, i -> new PartMerger(parts.get(i).spec));
        }

        /** As {@link ResultPart#merge} for each part, with these as the later values. If it throws, drop the merger. */
        public void add(List<? extends @Nullable Object> values) {
            @Nullable Object[] own = checked(values);
            for (int i = 0; i < own.length; i++) {
                mergers[i].add(own[i]);
            }
        }

        /** As {@link ResultParts#join}, of all that was added. */
        public ResultState<V> join() {
            @Nullable Object[] values = new Object[mergers.length];
            Arrays.setAll(values, i -> mergers[i].value());
            return ResultParts.this.join(Arrays.asList(values));
        }
    }
}
