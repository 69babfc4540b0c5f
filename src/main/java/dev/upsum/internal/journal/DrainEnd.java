package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;

/** The time by which a drain's buckets ended. It is the last field of its frame, and is left out if the drain took them all. */
final class DrainEnd {
    private DrainEnd() {}

    static void write(long endingBy, ByteOutput out) {
        if (endingBy != Drainer.ALL) {
            out.writeSigned(endingBy);
        }
    }

    static long read(ByteInput in) {
        return in.remaining() > 0 ? in.readSigned() : Drainer.ALL;
    }
}
