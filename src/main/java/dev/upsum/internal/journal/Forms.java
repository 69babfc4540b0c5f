package dev.upsum.internal.journal;

import dev.upsum.internal.codec.KeyForm;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import dev.upsum.internal.table.Row;
import java.util.function.Function;

/** How one aggregator's keys, settings and states are stored. Immutable. */
public interface Forms {
    /** In a time series, of a key without its bucket. */
    KeyForm keys();

    void writeSettings(ByteOutput out);

    /**
     * Returns the reader of the states that were written with these settings.
     *
     * @throws IllegalArgumentException unless they suit the aggregator
     */
    Function<ByteInput, Row> readSettings(ByteInput in);

    void writeState(Row state, ByteOutput out);

    /** These forms, reading past the measures that the aggregator lacks. */
    Forms droppingUnknownMeasures();
}
