package dev.upsum.internal.state;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;

/**
 * A statistic that does not fit in a row's words, with its settings. Its state is an opaque object, so that a small one
 * can be a bare array. A row with no events holds null, which these methods never see.
 *
 * <p>A kind is immutable, and equal to another with the same settings. A state that is still changing has one user at
 * a time; one that no longer changes is read by many threads at once.
 */
public interface SketchKind {
    /** A state that later changes to either side do not affect. Runs under a row lock, so it must be quick. */
    Object copy(Object sketch);

    /** The state of both. May change and return {@code into}; neither changes {@code from} nor is affected by it later. */
    Object merge(Object into, Object from);

    /** Whether both hold the same events, however those were ordered and split. */
    boolean same(Object left, Object right);

    long heapBytes(Object sketch);

    void write(Object sketch, ByteOutput out);

    /**
     * Reads the state of a row that has {@code count} events.
     *
     * @throws IllegalArgumentException if the bytes are not such a state
     */
    Object read(ByteInput in, long count);
}
