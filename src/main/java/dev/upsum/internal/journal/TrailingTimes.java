package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Coverage.Marks;
import dev.upsum.internal.engine.Drainer;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import org.jspecify.annotations.Nullable;

/** The times that only a series has. They are the last fields of their frames, and may be left out. */
final class TrailingTimes {
    private TrailingTimes() {}

    /** The time by which a drain's buckets ended, and the marks after it. */
    static void writeDrain(long endingBy, @Nullable Marks marks, ByteOutput out) {
        if (endingBy != Drainer.ALL || marks != null) {
            out.writeSigned(endingBy);
        }
        writeMarks(marks, out);
    }

    static long readEnd(ByteInput in) {
        return in.remaining() > 0 ? in.readSigned() : Drainer.ALL;
    }

    static void writeMarks(@Nullable Marks marks, ByteOutput out) {
        if (marks != null) {
            out.writeSigned(marks.begun());
            out.writeSigned(marks.drainedUpTo());
            out.writeSigned(marks.closedBy());
        }
    }

    static @Nullable Marks readMarks(ByteInput in) {
        return in.remaining() > 0 ? new Marks(in.readSigned(), in.readSigned(), in.readSigned()) : null;
    }
}
