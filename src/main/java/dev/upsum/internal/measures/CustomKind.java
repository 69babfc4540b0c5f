package dev.upsum.internal.measures;

import static java.util.Objects.requireNonNull;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import dev.upsum.internal.aggregates.CustomType;
import dev.upsum.internal.aggregates.DistinctAggregate;
import dev.upsum.internal.aggregates.ExtremeAggregate;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.parts.StateBytes;
import dev.upsum.internal.table.Row;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A user's aggregate. Its value travels beside the event's words. */
public final class CustomKind<S> extends NestedKind {
    private final CustomType<?, S, ?> type;
    private final @Nullable StateCodec<S> codec;
    private final @Nullable StateBytes bytes;

    private CustomKind(CustomType<?, S, ?> type, @Nullable StateCodec<S> codec) {
        super(codec == null ? "of" : "of(" + codec.name() + ")", type.rows, 0);
        this.type = type;
        this.codec = codec;
        this.bytes = codec == null ? null : type.asBytes();
    }

    public static <T, V, S> Definition<T> of(
            String name, Aggregate<V, S, ?> aggregate, Function<? super T, ? extends @Nullable V> value) {
        requireNonNull(value, "value");
        Kind kind =
                new CustomKind<>(new CustomType<>(aggregate), aggregate.codec().orElse(null));
        return new Definition<>(name, kind, (event, to, at) -> {
            Object own = value.apply(event);
            to.words[at] = own == null ? 0 : 1;
            to.values[at] = own;
        });
    }

    boolean canBeStored() {
        return codec != null;
    }

    @Override
    public String signature() {
        if (type.settings instanceof ExtremeAggregate<?> extreme) {
            return label + (extreme.greatest() ? " valueAtMax" : " valueAtMin");
        }
        return label + " " + type.settings.getClass().getName();
    }

    @Override
    public String toString() {
        return label + " " + type.settings;
    }

    @Override
    boolean matches(Kind other) {
        return other instanceof CustomKind<?> that && super.matches(other) && type.matches(that.type);
    }

    @Override
    @Nullable
    Object finish(Row part) {
        try {
            Object result = type.finish(part);
            return type.settings instanceof DistinctAggregate
                    ? new Values(new LinkedHashSet<>((Set<?>) result))
                    : result;
        } catch (Exception e) {
            return new Results.Failure(e);
        }
    }

    /** Kryo cannot copy an unmodifiable set. */
    private record Values(Set<Object> values) implements Results.Deferred {
        @Override
        public Object get() {
            return Collections.unmodifiableSet(values);
        }
    }

    @Override
    void write(Row part, ByteOutput out) {
        type.rows.write(part, requireNonNull(codec), out);
    }

    @Override
    Row read(ByteInput in) {
        return type.rows.read(requireNonNull(codec), in);
    }

    @Override
    List<PartSpec> parts() {
        return List.of(requireNonNull(bytes).part(""));
    }

    @Override
    void split(Row row, Slot slot, @Nullable Object[] values, int at) {
        Row part = load(row, slot);
        values[at] = part.count() == 0 ? null : requireNonNull(bytes).toBytes(part);
    }

    @Override
    void join(Row row, Slot slot, @Nullable Object[] values, int at) {
        if (values[at] instanceof byte[] state) {
            storeIfPossible(requireNonNull(bytes).fromBytes(state), row, slot);
        }
    }
}
