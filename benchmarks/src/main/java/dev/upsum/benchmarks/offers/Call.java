package dev.upsum.benchmarks.offers;

/** What a writer does with its events. */
public enum Call {
    OFFER,
    /** One call for a whole batch, which only Upsum has. */
    OFFER_ALL,
    /** Reads the key's sum after each offer, as a quota check does. */
    OFFER_THEN_GET
}
