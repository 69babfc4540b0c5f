package dev.upsum.internal.measures;

import static java.util.Objects.requireNonNull;

import dev.upsum.ResultPart;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.parts.PartSpec;
import dev.upsum.internal.parts.Splitter;
import dev.upsum.internal.state.RowCodec;
import dev.upsum.internal.state.Sketch;
import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.table.Header;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Distinct ids: how many were offered, and their HyperLogLog. Its event is an id's hash. */
public final class DistinctKind extends NestedKind {
    private final HllKind hll;

    private DistinctKind(String factory, HllKind hll) {
        super(factory + "(" + hll.log2m() + ")", new Ids(hll), 1);
        this.hll = hll;
    }

    public static <T> Definition<T> ofLongs(String name, HllKind hll, ToLongFunction<? super T> id) {
        requireNonNull(id, "id");
        return new Definition<>(name, new DistinctKind("distinctLong", hll), (event, to, at) -> {
            to.words[at] = 1;
            to.words[at + 1] = HllKind.hashLong(id.applyAsLong(event));
        });
    }

    public static <T> Definition<T> ofText(
            String name, HllKind hll, Function<? super T, ? extends @Nullable CharSequence> id) {
        requireNonNull(id, "id");
        return new Definition<>(name, new DistinctKind("distinctText", hll), (event, to, at) -> {
            CharSequence text = id.apply(event);
            to.words[at] = text == null ? 0 : 1;
            to.words[at + 1] = text == null ? 0 : HllKind.hashText(text);
        });
    }

    @Override
    List<Sketch> sketches() {
        return List.of(hll);
    }

    @Override
    Object finish(Row part) {
        return new Estimate(hll, part.refs[0], part.count());
    }

    @Override
    void write(Row part, ByteOutput out) {
        out.writeUnsigned(part.count());
        hll.write(requireNonNull(part.refs[0]), out);
    }

    @Override
    Row read(ByteInput in) {
        Row part = RowCodec.readCount(format, in);
        part.refs[0] = hll.read(in, part.count());
        return part;
    }

    @Override
    List<PartSpec> parts() {
        return List.of(
                new PartSpec(null, label, "", ResultPart.Type.HLL, hll),
                PartSpec.plain(label, "events", ResultPart.Type.COUNT));
    }

    @Override
    void split(Row row, Slot slot, @Nullable Object[] values, int at) {
        Row part = load(row, slot);
        values[at] = part.count() == 0 ? null : hll.toHllBytes(part.refs[0]);
        values[at + 1] = part.count();
    }

    @Override
    void join(Row row, Slot slot, @Nullable Object[] values, int at) {
        Row part = RowCodec.withCount(format, Splitter.countOf(values[at + 1]));
        part.refs[0] = values[at] instanceof byte[] bytes ? hll.fromHllBytes(bytes) : null;
        if (part.refs[0] != null) {
            storeIfPossible(part, row, slot);
        }
    }

    /** It visits every register, which a reader of the row's other measures should not pay for. */
    private record Estimate(HllKind hll, @Nullable Object sketch, long ids) implements Results.Deferred {
        @Override
        public Object get() {
            return hll.unbiasedEstimate(sketch, ids);
        }
    }

    private static final class Ids extends RowFormat {
        private final HllKind hll;

        Ids(HllKind hll) {
            super(new long[1], 1);
            this.hll = hll;
        }

        @Override
        public Order order() {
            return hll.order();
        }

        @Override
        public boolean runsUserCode() {
            return false;
        }

        @Override
        public boolean hasSketches() {
            return true;
        }

        @Override
        public long touch(long[] words, int at, @Nullable Object[] refs, int ref, long[] event, int from, int step) {
            return hll.touch(refs[ref], event[from]);
        }

        @Override
        public @Nullable Object @Nullable [] prepare(
                long[] words,
                int at,
                @Nullable Object[] refs,
                int ref,
                long[] event,
                int from,
                @Nullable Object value) {
            Object held = refs[ref];
            return hll.addAllocates(held, event[from]) ? new Object[] {hll.add(held, event[from])} : null;
        }

        @Override
        public void add(
                long[] words,
                int at,
                @Nullable Object[] refs,
                int ref,
                long[] event,
                int from,
                @Nullable Object value,
                @Nullable Object @Nullable [] prepared) {
            if (prepared != null) {
                refs[ref] = prepared[0];
            } else {
                Object unused = hll.add(refs[ref], event[from]);
            }
            words[at] += Header.ONE_EVENT;
        }

        @Override
        public void merge(Row into, Row from) {
            hll.merge(into, from, 0);
            into.words[0] += from.words[0];
        }

        @Override
        public long heapBytes(@Nullable Object[] refs, int ref) {
            Object sketch = refs[ref];
            return sketch == null ? 0 : hll.heapBytes(sketch);
        }
    }
}
