package dev.upsum.internal.measures;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.aggregates.Limited;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.engine.ValueBudget;
import dev.upsum.internal.parts.Splitter;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat.Order;
import dev.upsum.internal.table.SpelledEvent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Several measures as one aggregate, whose state is a detached row. An aggregator knows this class, and keeps the same row flat in
 * its table. Thread-safe.
 */
public final class AllOf<T, R> implements Aggregate<T, Row, R>, Limited {
    static final int MOST_MEASURES = 256;

    public final StateType<R> type;
    public final EventSource events;

    /** What its summaries with exact quantiles may hold together. */
    public final long maxValues;

    private final Map<String, Slot> byName;
    private final List<Slot> slots;
    private final MeasureFormat format;
    private final MeasureCodec codec;
    private final ValueBudget values;

    @SuppressWarnings("unchecked") // Only events of the type T reach the spellers.
    public AllOf(List<Definition<?>> listed, List<String> dropped, Function<Results, R> result) {
        requireFewAndDistinct(listed, dropped);
        this.byName = place(listed);
        this.slots = listed.stream().map(measure -> slotOf(measure.name())).toList();
        this.format = new MeasureFormat(slots);
        this.type = new Type(result);
        this.codec = new MeasureCodec(format, slots, Set.copyOf(dropped)::contains);
        this.maxValues = maxValuesOf(slots);
        this.values = new ValueBudget(maxValues, type.limitOwners(), "");
        this.events = new EventSource(
                listed.stream()
                        .map(measure ->
                                new EventSource.Step(slotOf(measure.name()), (Speller<Object>) measure.speller()))
                        .toList(),
                format.runsUserCode());
    }

    /** The aggregate itself if it is one of these, and otherwise null. */
    @SuppressWarnings("unchecked") // It has the aggregate's type of result.
    public static <R> @Nullable AllOf<?, R> from(Aggregate<?, ?, R> aggregate) {
        Object any = aggregate;
        return any instanceof AllOf<?, ?> all ? (AllOf<?, R>) all : null;
    }

    private Slot slotOf(String name) {
        return Objects.requireNonNull(byName.get(name));
    }

    private static void requireFewAndDistinct(List<Definition<?>> listed, List<String> dropped) {
        if (listed.size() > MOST_MEASURES) {
            throw new IllegalArgumentException("a row has at most " + MOST_MEASURES + " measures, but was given "
                    + listed.size() + "; put what tells them apart into the key");
        }
        List<String> names = new ArrayList<>(dropped);
        listed.forEach(measure -> names.add(measure.name()));
        Set<String> seen = new HashSet<>();
        for (String name : names) {
            if (!seen.add(name)) {
                throw new IllegalArgumentException(
                        "two measures are named \"" + name + "\", and measures are stored by name; rename one");
            }
        }
    }

    private static Map<String, Slot> place(List<Definition<?>> listed) {
        List<Definition<?>> inRowOrder = new ArrayList<>(listed);
        inRowOrder.sort(Comparator.<Definition<?>, Kind.Shape>comparing(measure -> measure.kind().shape)
                .thenComparing(Definition::name));
        Map<String, Slot> slots = new HashMap<>();
        int at = 1;
        int ref = 1;
        int from = 0;
        for (Definition<?> measure : inRowOrder) {
            Kind kind = measure.kind();
            slots.put(measure.name(), new Slot(measure.name(), kind, at, ref, from));
            at += kind.words;
            ref += kind.refs();
            from += kind.eventWords();
        }
        return slots;
    }

    private static long maxValuesOf(List<Slot> slots) {
        long sum = 0;
        for (Slot slot : slots) {
            sum += Math.min(slot.kind() instanceof NestedKind nested ? nested.maxValues() : 0, Options.UNLIMITED - sum);
        }
        return sum == 0 ? Options.UNLIMITED : sum;
    }

    /** Refused if a measure cannot be stored. */
    public MeasureCodec storedForm() {
        withoutCodec().ifPresent(slot -> {
            throw new IllegalArgumentException("the measure \"" + slot.name() + "\" has no codec; override"
                    + " Aggregate.codec(), or pass a built-in aggregate a StateCodec for its values");
        });
        return codec;
    }

    /** Of measures that have a {@link #storedForm}. */
    public Splitter splitter() {
        return new MeasureSplitter(format, slots);
    }

    private Optional<Slot> withoutCodec() {
        return slots.stream()
                .filter(slot -> slot.kind() instanceof CustomKind<?> custom && !custom.canBeStored())
                .findFirst();
    }

    @Override
    public boolean hasLimit() {
        return format.hasLimit() || values.isBounded();
    }

    @Override
    public Row create() {
        return format.newRow();
    }

    @Override
    public Row add(Row state, T value) {
        Objects.requireNonNull(value, "a value must not be null");
        SpelledEvent event = events.take();
        try {
            events.spell(value, event);
            if (!format.tryAdd(state.words, 0, state.refs, 0, event.words, SpelledEvent.FROM)) {
                values.requireRoom(format.exactValues(state.words, 0), event.exactValues);
                @Nullable
                Object[] prepared =
                        format.prepare(state.words, 0, state.refs, 0, event.words, SpelledEvent.FROM, event);
                format.add(state.words, 0, state.refs, 0, event.words, SpelledEvent.FROM, event, prepared);
            }
            return state;
        } finally {
            event.giveBack();
        }
    }

    @Override
    public Row combine(Row into, Row from) {
        values.requireRoom(format.exactValues(into.words, 0), format.exactValues(from.words, 0));
        return format.merger.combine(into, from);
    }

    @Override
    public R finish(Row state) {
        return type.finish(format.copy(state));
    }

    @Override
    public boolean commutative() {
        return format.order() == Order.FREE || format.order() == Order.SPLITTABLE;
    }

    @Override
    public Optional<StateCodec<Row>> codec() {
        return withoutCodec().isPresent()
                ? Optional.empty()
                : Optional.of(StateCodec.of("upsum-measures/1", codec::toBytes, codec::fromBytes));
    }

    /** Functions cannot be compared, so it is the names and kinds that count. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof AllOf<?, ?> that
                && byName.keySet().equals(that.byName.keySet())
                && slots.stream()
                        .allMatch(slot ->
                                slot.kind().matches(that.slotOf(slot.name()).kind()));
    }

    @Override
    public int hashCode() {
        return byName.keySet().hashCode();
    }

    @Override
    public String toString() {
        return slots.stream()
                .map(slot -> slot.name() + ": " + slot.kind())
                .collect(Collectors.joining(", ", "allOf(", ")"));
    }

    private final class Type extends StateType<R> {
        private final Function<Results, R> result;
        private final String[] names = slots.stream().map(Slot::name).toArray(String[]::new);
        private final String[] signatures =
                slots.stream().map(slot -> slot.kind().signature()).toArray(String[]::new);

        Type(Function<Results, R> result) {
            super(AllOf.this.format, AllOf.this);
            this.result = result;
        }

        @Override
        public String limitOwners() {
            return slots.stream()
                    .filter(slot -> slot.kind() instanceof NestedKind nested && nested.maxValues() > 0)
                    .map(slot -> "\"" + slot.name() + "\"")
                    .collect(Collectors.joining(" and ", " of ", ""));
        }

        @Override
        public R finish(Row row) {
            Row state = AllOf.this.format.caughtUp(row);
            @Nullable Object[] results = new Object[names.length];
            for (int i = 0; i < results.length; i++) {
                results[i] = slots.get(i).kind().result(state, slots.get(i));
            }
            return result.apply(new Results(state.count(), names, signatures, results));
        }

        /** Summaries and sketches merge only when they are read, as a quota reads one sum of many measures. */
        @Override
        public R finishBoth(Row earlier, Row later) {
            MeasureFormat rows = AllOf.this.format;
            if (rows.runsUserCode()) {
                return super.finishBoth(earlier, later);
            }
            Row flat = rows.merger.flatWordsOf(earlier, later);
            @Nullable Object[] results = new Object[names.length];
            for (int i = 0; i < results.length; i++) {
                Slot slot = slots.get(i);
                results[i] = slot.kind() instanceof NestedKind
                        ? new Unmerged(rows, slot, earlier, later)
                        : slot.kind().result(flat, slot);
            }
            return result.apply(new Results(flat.count(), names, signatures, results));
        }
    }
}
