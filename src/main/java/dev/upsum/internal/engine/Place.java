package dev.upsum.internal.engine;

/** Which row a change went to. Journals store the ordinals. */
public enum Place {
    /** It was refused, or came too late. */
    NOWHERE,
    KEY,
    /** The overflow of its bucket. */
    OVERFLOW,
    /** The overflow that has no time. */
    UNTIMED_OVERFLOW
}
