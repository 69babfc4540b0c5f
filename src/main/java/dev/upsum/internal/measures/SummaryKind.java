package dev.upsum.internal.measures;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import dev.upsum.internal.engine.EventWriter;
import dev.upsum.internal.engine.Options;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.parts.Splitter;
import dev.upsum.internal.state.Layout;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.state.Sketch;
import dev.upsum.internal.state.StateType;
import dev.upsum.internal.state.Values;
import dev.upsum.internal.state.exact.ExactKind;
import dev.upsum.internal.table.Row;
import java.util.List;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** A summary with any statistics. */
public final class SummaryKind extends NestedKind {
    private final StateType<?> type;
    private final Layout layout;
    private final Splitter splitter;
    private final List<PartSpec> parts;
    private final long maxValues;

    private SummaryKind(StateType<?> type, Layout layout, Splitter splitter, long maxValues) {
        super("summary(" + type.settings + ")", layout, layout.eventWords);
        this.type = type;
        this.layout = layout;
        this.splitter = splitter;
        this.parts = splitter.parts();
        this.maxValues = layout.find(ExactKind.class) == null ? 0 : maxValues;
    }

    public static <T> Definition<T> of(
            String name,
            StateType<?> type,
            Splitter splitter,
            EventWriter events,
            Options options,
            ToDoubleFunction<? super T> value) {
        requireNonNull(value, "value");
        SummaryKind kind = new SummaryKind(type, (Layout) type.format, splitter, options.maxValues());
        boolean skips = options.skipsNonFinite();
        boolean exact = kind.maxValues > 0;
        return new Definition<>(name, kind, (event, to, at) -> {
            double number = value.applyAsDouble(event);
            if (skips && !Double.isFinite(number)) {
                to.words[at] = 0;
                to.skipped++;
                return;
            }
            to.words[at] = 1;
            events.write(
                    to.words, at + 1, Values.wholeOf(TimedKind.finite(number)), Values.normalized(number), 0, 0, 0);
            if (exact) {
                to.exactValues++;
            }
        });
    }

    @Override
    List<Sketch> sketches() {
        return layout.sketches();
    }

    @Override
    long maxValues() {
        return maxValues;
    }

    @Override
    Object finish(Row part) {
        return type.finish(part);
    }

    @Override
    void write(Row part, ByteOutput out) {
        RowCodec.write(layout, part, out);
    }

    @Override
    Row read(ByteInput in) {
        return RowCodec.read(layout, in);
    }

    @Override
    List<PartSpec> parts() {
        return parts;
    }

    @Override
    void split(Row row, Slot slot, @Nullable Object[] values, int at) {
        Row part = load(row, slot);
        if (part.count() > 0) {
            splitter.split(part, values, at);
            return;
        }
        for (int i = 0; i < parts.size(); i++) {
            ResultPart.Type added = parts.get(i).type();
            values[at + i] = added == ResultPart.Type.COUNT || added == ResultPart.Type.SUM ? (Object) 0L : null;
        }
    }

    @Override
    void join(Row row, Slot slot, @Nullable Object[] values, int at) {
        if (Splitter.countOf(values[at]) != 0) {
            storeIfPossible(splitter.join(values, at), row, slot);
        }
    }
}
