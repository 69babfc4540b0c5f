package dev.upsum.benchmarks.stores;

import java.sql.SQLException;
import org.openjdk.jmh.annotations.AuxCounters;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The mean times of two pieces of work that take turns on one server, so that its moods reach both. */
@State(Scope.Thread)
@AuxCounters(AuxCounters.Type.EVENTS)
public class Turns {
    interface Work {
        long run() throws SQLException;
    }

    private long upsumNanos;
    private long sqlNanos;
    private long turns;

    @Setup(Level.Iteration)
    public void reset() {
        upsumNanos = 0;
        sqlNanos = 0;
        turns = 0;
    }

    /** Both must give the same number. */
    void take(Work upsum, Work sql) throws SQLException {
        long began = System.nanoTime();
        long ours = upsum.run();
        long between = System.nanoTime();
        long theirs = sql.run();
        sqlNanos += System.nanoTime() - between;
        upsumNanos += between - began;
        turns++;
        if (ours != theirs) {
            throw new IllegalStateException("Upsum gave " + ours + ", and SQL " + theirs);
        }
    }

    public double upsumMillis() {
        return upsumNanos / 1e6 / Math.max(1, turns);
    }

    public double sqlMillis() {
        return sqlNanos / 1e6 / Math.max(1, turns);
    }
}
