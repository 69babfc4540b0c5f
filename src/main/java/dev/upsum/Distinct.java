package dev.upsum;

import dev.upsum.internal.state.hll.HllKind;
import dev.upsum.internal.state.hll.IdKind;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What to count distinctly, and the HyperLogLog that counts it. The settings are those of PostgreSQL's {@code hll} type,
 * and default to its {@code hll(11,5,-1,1)}: exact up to 160 ids, then a standard error of 2.3% in 1,280 bytes.
 * Immutable and thread-safe.
 */
public final class Distinct {
    private static final HllKind DEFAULTS = new HllKind(11, 5, -1, true);

    final IdKind source;
    final HllKind hll;

    Distinct(IdKind source, HllKind hll) {
        this.source = source;
        this.hll = hll;
    }

    /** Ids that are longs, hashed as by {@code hll_hash_bigint}. */
    public static Distinct longIds() {
        return new Distinct(IdKind.LONG_IDS, DEFAULTS);
    }

    /** Ids that are ints, hashed as by {@code hll_hash_integer}. */
    public static Distinct intIds() {
        return new Distinct(IdKind.INT_IDS, DEFAULTS);
    }

    /** Ids that are text, hashed as by {@code hll_hash_text} in a UTF-8 database. */
    public static Distinct textIds() {
        return new Distinct(IdKind.TEXT_IDS, DEFAULTS);
    }

    /** The offered values themselves. Whole ones are hashed as by {@code hll_hash_bigint}, so 3 and 3.0 are one. */
    public static Distinct values() {
        return new Distinct(IdKind.VALUES, DEFAULTS);
    }

    /**
     * Uses 2^{@code log2m} registers, for a standard error of 1.04 / sqrt(2^{@code log2m}).
     *
     * @throws IllegalArgumentException unless it is from 4 to 17
     */
    public Distinct withLog2m(int log2m) {
        return new Distinct(source, new HllKind(log2m, registerWidth(), explicitThreshold(), sparse()));
    }

    /**
     * Sets SQL's {@code regwidth}, the bits in a register.
     *
     * @throws IllegalArgumentException unless it is from 1 to 5; the extension cannot count wider registers
     */
    public Distinct withRegisterWidth(int bits) {
        return new Distinct(source, new HllKind(log2m(), bits, explicitThreshold(), sparse()));
    }

    /**
     * Sets SQL's {@code expthresh}, the most ids that are counted exactly.
     *
     * @throws IllegalArgumentException unless it is -1 (as many as fit in the registers' space), 0, or a power of two up
     *     to 8,192
     */
    public Distinct withExplicitThreshold(int ids) {
        return new Distinct(source, new HllKind(log2m(), registerWidth(), ids, sparse()));
    }

    /** Sets SQL's sparseon flag: whether {@link Summary#hllBytes} lists only the registers in use, while few are. */
    public Distinct withSparse(boolean sparse) {
        return new Distinct(source, new HllKind(log2m(), registerWidth(), explicitThreshold(), sparse));
    }

    /** See {@link #withLog2m}. */
    public int log2m() {
        return hll.log2m();
    }

    /** See {@link #withRegisterWidth}. */
    public int registerWidth() {
        return hll.regwidth();
    }

    /** See {@link #withExplicitThreshold}. */
    public int explicitThreshold() {
        return hll.expthresh();
    }

    /** See {@link #withSparse}. */
    public boolean sparse() {
        return hll.sparse();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Distinct that && source == that.source && hll.equals(that.hll);
    }

    @Override
    public int hashCode() {
        return Objects.hash(source.factory, hll);
    }

    /** Such as {@code longIds in hll(11,5,-1,1)}. The text is stable, and differs whenever the settings do. */
    @Override
    public String toString() {
        return source.factory + " in " + hll;
    }
}
