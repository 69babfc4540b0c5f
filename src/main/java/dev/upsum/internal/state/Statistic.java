package dev.upsum.internal.state;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import dev.upsum.internal.table.RowFormat.Order;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a summary can keep beside count, sum and extremes. A {@link Layout} is a list of them, and nothing on the way
 * from an offer to a snapshot or its bytes names any one.
 *
 * <p>Its state is either {@link #words} words, all zero at first, or, for a {@link Sketch}, one reference. Methods get {@code
 * at}, which is where that lies in the words or among the references. A statistic is immutable.
 */
public interface Statistic {
    /** Zero for a sketch. */
    int words();

    /** How many of the first words of an {@link Event} it reads. */
    int eventWords();

    Order order();

    /** Adds an event to a state that has {@code count} already. It must not allocate, unless as a sketch said it would. */
    void add(long[] words, @Nullable Object[] refs, int at, long count, long[] event, int from);

    /** Adds the events of {@code from}, which has some, and which it neither changes nor keeps. The counts are still apart. */
    void merge(Row into, Row from, int at);

    /** Whether it reads the same from two rows of as many events. */
    boolean same(Row left, Row right, int at);

    /** Writes the stored form of a row that has events. */
    void write(Row row, int at, ByteOutput out);

    /**
     * Reads that form into a row that already has its count, sum and extremes.
     *
     * @throws IllegalArgumentException if no such events give these bytes
     */
    void read(Row row, int at, ByteInput in);
}
