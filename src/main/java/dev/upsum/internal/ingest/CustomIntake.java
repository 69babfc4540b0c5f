package dev.upsum.internal.ingest;

import dev.upsum.internal.engine.Engine;
import dev.upsum.internal.engine.EventWriter;
import java.util.function.Supplier;

/** The way into an aggregator that runs the user's functions under its locks. Thread-safe. */
public final class CustomIntake {
    private final Engine<?, ?> engine;
    private final Intake intake;
    private final ReentryGuard guard = new ReentryGuard();

    public CustomIntake(Engine<?, ?> engine) {
        this.engine = engine;
        this.intake = new Intake(engine, EventWriter.NONE);
    }

    public void offer(long word, Object key, Object value) {
        int seat = guard.enter();
        try {
            intake.record(word, key, value);
        } catch (RuntimeException refused) {
            engine.shrinkAfterRefusal(word);
            throw refused;
        } finally {
            guard.seats[seat] = 0;
        }
    }

    /** Runs another call that takes the aggregator's locks. */
    public <V> V guarded(Supplier<V> call) {
        int seat = guard.enter();
        try {
            return call.get();
        } finally {
            guard.seats[seat] = 0;
        }
    }
}
