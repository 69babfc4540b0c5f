package dev.upsum.internal.state.hll;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.state.Event;
import dev.upsum.internal.state.Sketch;
import dev.upsum.internal.table.RowFormat.Order;
import java.util.Arrays;
import net.agkn.hll.util.BitVector;
import org.jspecify.annotations.Nullable;

/**
 * HyperLogLog distinct counts, byte for byte those of PostgreSQL's {@code hll} extension.
 *
 * <p>A state is null with no ids, {@link ExplicitHashes} up to the explicit threshold, and {@link HllRegisters} past it.
 */
public final class HllKind implements Sketch {
    private final HllSettings settings;
    private final int explicitLimit;
    private final HllRegisters registers;
    private final HllFormat format;

    /** The arguments are those of SQL's {@code hll(log2m, regwidth, expthresh, sparseon)}. */
    public HllKind(int log2m, int regwidth, int expthresh, boolean sparse) {
        settings = new HllSettings(log2m, regwidth, expthresh, sparse);
        explicitLimit = settings.explicitLimit();
        registers = new HllRegisters(log2m, regwidth);
        format = new HllFormat(settings, registers);
    }

    public int log2m() {
        return settings.log2m();
    }

    public int regwidth() {
        return settings.regwidth();
    }

    public int expthresh() {
        return settings.expthresh();
    }

    public boolean sparse() {
        return settings.sparse();
    }

    /** SQL's {@code hll_hash_integer}. */
    public static long hashInt(int id) {
        return Murmur3.finish(0, 0, Integer.toUnsignedLong(id), 0, Integer.BYTES);
    }

    /** SQL's {@code hll_hash_bigint}. */
    public static long hashLong(long id) {
        return Murmur3.finish(0, 0, id, 0, Long.BYTES);
    }

    /** SQL's {@code hll_hash_text}, in a UTF-8 database. */
    public static long hashText(CharSequence id) {
        return Murmur3.of(id);
    }

    /** SQL's {@code hll_hash_bytea}, of the first {@code length} bytes. */
    public static long hashBytes(byte[] bytes, int length) {
        return Murmur3.of(bytes, length);
    }

    /** Returns the state to keep, which may be {@code sketch} itself. If memory runs out, that holds what it held. */
    public Object add(@Nullable Object sketch, long hash) {
        if (sketch instanceof long[] hashes) {
            long[] added = ExplicitHashes.add(hashes, hash, explicitLimit);
            return added != null ? added : registers.add(registers.of(hashes), hash);
        }
        if (sketch != null) {
            return registers.add(sketch, hash);
        }
        return explicitLimit > 0 ? ExplicitHashes.of(hash) : registers.add(registers.empty(), hash);
    }

    /** Reads what {@link #add} would. The result means nothing. */
    public long touch(@Nullable Object sketch, long hash) {
        if (sketch instanceof long[] hashes) {
            return ExplicitHashes.touch(hashes);
        }
        return sketch instanceof BitVector vector ? vector.getRegister(registers.indexOf(hash)) : 0;
    }

    /** Whether {@link #add} would return another object, and leave this one as it is. If not, it cannot run out of memory. */
    public boolean addAllocates(@Nullable Object sketch, long hash) {
        if (sketch instanceof long[] hashes) {
            return !ExplicitHashes.takesInPlace(hashes, hash, explicitLimit);
        }
        return sketch == null || !registers.takesInPlace(sketch, hash);
    }

    /**
     * SQL's {@code ceil(hll_cardinality(...))}. Where narrow registers are saturated and SQL answers NaN, this is
     * {@link Long#MAX_VALUE}.
     */
    public long estimate(@Nullable Object sketch) {
        if (sketch == null) {
            return 0;
        }
        if (sketch instanceof long[] hashes) {
            return ExplicitHashes.size(hashes);
        }
        double estimate = registers.estimate(sketch);
        return Double.isNaN(estimate) ? Long.MAX_VALUE : (long) Math.ceil(estimate);
    }

    /** As {@link #estimate}, without its bias, and at most {@code ids}, which is how many were added. */
    public long unbiasedEstimate(@Nullable Object sketch, long ids) {
        if (sketch == null || sketch instanceof long[]) {
            return estimate(sketch);
        }
        // There are registers only past the explicit limit.
        return Math.min(ids, Math.max(explicitLimit + 1L, Math.round(ErtlEstimator.of(registers.histogram(sketch)))));
    }

    public byte[] toHllBytes(@Nullable Object sketch) {
        return format.encode(sketch);
    }

    /**
     * Reads what the extension stores.
     *
     * @throws IllegalArgumentException if the bytes are damaged, or were written with other settings
     */
    public @Nullable Object fromHllBytes(byte[] bytes) {
        return format.decode(bytes);
    }

    @Override
    public int eventWords() {
        return Event.DETAIL + 1;
    }

    @Override
    public Order order() {
        return Order.SPLITTABLE;
    }

    @Override
    public boolean mayBeAbsent() {
        return true;
    }

    @Override
    public @Nullable Object add(@Nullable Object sketch, long[] event, int from) {
        return Event.has(event, from, Event.HAS_ID) ? add(sketch, event[from + Event.ID]) : sketch;
    }

    @Override
    public boolean allocatesFor(@Nullable Object sketch, long[] event, int from) {
        return Event.has(event, from, Event.HAS_ID) && addAllocates(sketch, event[from + Event.ID]);
    }

    @Override
    public @Nullable Object grown(@Nullable Object sketch, long[] event, int from) {
        return add(sketch, event, from);
    }

    @Override
    public long touch(@Nullable Object sketch, long[] event, int from) {
        return touch(sketch, event[from + Event.ID]);
    }

    @Override
    public boolean mergesInPlace(Object into, Object from) {
        if (into instanceof long[] set) {
            return from instanceof long[] more
                    && ExplicitHashes.size(set) + ExplicitHashes.size(more) <= Math.min(explicitLimit, set.length - 1);
        }
        return into instanceof BitVector;
    }

    @Override
    public Object copy(Object sketch) {
        return sketch instanceof long[] hashes ? ExplicitHashes.copy(hashes) : registers.copy(sketch);
    }

    @Override
    public Object merge(Object into, Object from) {
        if (into instanceof long[] left && from instanceof long[] right) {
            long[] union = ExplicitHashes.addAll(left, right, explicitLimit);
            return union != null ? union : registers.addAll(registers.of(left), right);
        }
        if (into instanceof long[] hashes) {
            return registers.addAll(registers.copy(from), hashes);
        }
        return from instanceof long[] hashes ? registers.addAll(into, hashes) : registers.merge(into, from);
    }

    @Override
    public boolean same(Object left, Object right) {
        return Arrays.equals(toHllBytes(left), toHllBytes(right));
    }

    @Override
    public long heapBytes(Object sketch) {
        return sketch instanceof long[] hashes ? 16 + 8L * hashes.length : registers.heapBytes(sketch);
    }

    /** A varint length, then the bytes that the extension stores, which are never of its type EMPTY. */
    @Override
    public void write(Object sketch, ByteOutput out) {
        out.writeBytes(toHllBytes(sketch));
    }

    @Override
    public Object read(ByteInput in, long count) {
        Object sketch = fromHllBytes(in.readBytes());
        if (sketch == null) {
            throw ByteInput.damaged("a distinct count that should hold ids is empty");
        }
        int leastIds = sketch instanceof long[] hashes ? ExplicitHashes.size(hashes) : registers.filled(sketch);
        if (leastIds > count) {
            throw ByteInput.damaged(count + " events cannot have " + leastIds + " distinct ids");
        }
        return sketch;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HllKind that && settings.equals(that.settings);
    }

    @Override
    public int hashCode() {
        return settings.hashCode();
    }

    @Override
    public String toString() {
        return settings.toString();
    }
}
