package dev.upsum.flink;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * The accumulator of a {@link FlinkAggregate}. It is opaque: only that function reads or changes it.
 *
 * <p>Not thread-safe.
 */
public final class PartialState {
    // Flink restores state before it has the job's functions. So what is read stays as bytes, with no rules, until
    // the function first touches it, and a savepoint never has to name the user's classes or lambdas.
    // A state of no events is null.
    private @Nullable Object state;
    private @Nullable StateRules<?, ?> rules;

    /**
     * Whether the row that this state is, or has just been merged into, got its timers in this run. It is neither stored nor copied, so
     * after a restore they are set again, as Flink would.
     */
    boolean rowHasTimers;

    private PartialState(@Nullable Object state, @Nullable StateRules<?, ?> rules) {
        this.state = state;
        this.rules = rules;
    }

    static PartialState empty(StateRules<?, ?> rules) {
        return new PartialState(null, rules);
    }

    static PartialState stored(byte[] bytes) {
        return new PartialState(bytes, null);
    }

    <T> void add(StateRules<T, ?> rules, T event) {
        state = rules.add(decoded(rules), event);
    }

    void merge(StateRules<?, ?> rules, PartialState from) {
        if (state == null && from.rules == null) {
            // Most keys of a skewed stream get one partial state, and take least memory as its bytes.
            this.state = from.state;
            this.rules = null;
        } else {
            state = rules.combine(decoded(rules), from.decoded(rules));
        }
    }

    <R> R finish(StateRules<?, R> rules) {
        return rules.finish(decoded(rules));
    }

    // This and toBytes change nothing: a task may copy a state while a checkpoint's thread writes it.
    PartialState copy() {
        return new PartialState(rules == null || state == null ? state : rules.combine(rules.create(), state), rules);
    }

    byte[] toBytes() {
        if (rules == null) {
            return (byte[]) requireNonNull(state);
        }
        return rules.toBytes(state == null ? rules.create() : state);
    }

    private Object decoded(StateRules<?, ?> rules) {
        if (state == null) {
            state = rules.create();
        } else if (this.rules == null) {
            state = rules.fromBytes((byte[]) state);
            this.rules = rules;
        }
        return state;
    }
}
