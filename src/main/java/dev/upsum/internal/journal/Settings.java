package dev.upsum.internal.journal;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * How to read what was written under stored settings. They may have other measures than the aggregator has now.
 *
 * @param wordTargets for each word of a stored event, its place in the aggregator's own
 * @param ownWords how many words those have
 * @param hasEvents false if every change is stored as a state
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Settings(Function<ByteInput, Row> states, int[] wordTargets, int ownWords, boolean hasEvents) {
    static final int DROPPED = -1;

    private static final int MOST_PARTS = 256;
    private static final int MOST_PART_WORDS = 16;

    static byte[] toBytes(Engine<?, ?> engine, Forms forms) {
        ByteOutput out = new ByteOutput();
        forms.writeSettings(out);
        out.writeBoolean(engine.options.retainsDrained());
        int words = engine.events.words();
        out.writeUnsigned(words);
        Map<String, Integer> parts = words == 0 ? Map.of() : engine.type.format.eventParts();
        out.writeUnsigned(parts.size());
        parts.forEach((name, length) -> {
            out.writeString(name);
            out.writeUnsigned(length);
        });
        return out.toByteArray();
    }

    /** Throws {@link IllegalArgumentException} unless they suit the aggregator. */
    static Settings read(byte[] bytes, Engine<?, ?> engine, Forms forms) {
        ByteInput in = new ByteInput(bytes);
        Function<ByteInput, Row> states = forms.readSettings(in);
        if (in.readBoolean() != engine.options.retainsDrained()) {
            throw new IllegalArgumentException(
                    "it was written " + (engine.options.retainsDrained() ? "without" : "with")
                            + " retainDrained(), so its drains would mean something else; build the aggregator as it was");
        }
        Map<String, Integer> own = engine.type.format.eventParts();
        Map<String, Integer> starts = new HashMap<>();
        int ownWords = 0;
        for (Map.Entry<String, Integer> part : own.entrySet()) {
            starts.put(part.getKey(), ownWords);
            ownWords += part.getValue();
        }
        int[] targets = IntStream.generate(() -> DROPPED)
                .limit(in.readAtMost(MOST_PARTS * MOST_PART_WORDS, "the words of an event"))
                .toArray();
        int at = 0;
        for (int parts = in.readAtMost(MOST_PARTS, "the parts of an event"); parts > 0; parts--) {
            String name = in.readString();
            int length = in.readAtMost(targets.length - at, "the words of a part");
            Integer start = starts.get(name);
            if (start != null && !Integer.valueOf(length).equals(own.get(name))) {
                throw ByteInput.damaged("\"" + name + "\" cannot have " + length + " words");
            }
            for (int i = 0; start != null && i < length; i++) {
                targets[at + i] = start + i;
            }
            at += length;
        }
        in.requireEnd();
        return new Settings(states, targets, ownWords, targets.length > 0);
    }
}
