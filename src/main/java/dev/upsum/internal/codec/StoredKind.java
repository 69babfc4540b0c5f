package dev.upsum.internal.codec;

import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;

/** What stored bytes hold: the first number in them. */
public enum StoredKind {
    SUMMARY(1, "one summary", "Summary.fromBytes"),
    SUMMARY_SNAPSHOT(2, "a snapshot of summaries", "SnapshotCodec.of(keys)"),
    CUSTOM_SNAPSHOT(3, "a snapshot of a custom aggregate", "SnapshotCodec.of(keys, aggregate)"),
    MEASURES_SNAPSHOT(4, "a snapshot of measures", "SnapshotCodec.of(keys, Aggregates.allOf(...))"),
    STATE(5, "the state in a part of a result", "ResultParts.join");

    private final int code;
    private final String content;
    private final String reader;

    StoredKind(int code, String content, String reader) {
        this.code = code;
        this.content = content;
        this.reader = reader;
    }

    public void write(ByteOutput out) {
        out.writeByte(code);
    }

    public void expect(ByteInput in) {
        int found = in.readByte();
        if (found == code) {
            return;
        }
        for (StoredKind other : values()) {
            if (other.code == found) {
                throw new IllegalArgumentException(
                        "the bytes hold " + other.content + ", not " + content + "; read them with " + other.reader);
            }
        }
        throw ByteInput.damaged("they hold the unknown kind " + found);
    }
}
