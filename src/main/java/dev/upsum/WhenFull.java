package dev.upsum;

/** What happens to an event with a new key once an aggregator holds {@link AggregatorBuilder#maxKeys} keys. */
public enum WhenFull {
    /** It is counted without its key, in {@link Snapshot#overflow}. */
    FOLD,
    /** The call throws {@link IllegalStateException}. */
    REJECT
}
