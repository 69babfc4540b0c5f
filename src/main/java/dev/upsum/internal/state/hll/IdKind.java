package dev.upsum.internal.state.hll;

/** What a distinct count counts. The order is part of the stored form. */
public enum IdKind {
    LONG_IDS("longIds"),
    INT_IDS("intIds"),
    TEXT_IDS("textIds"),
    VALUES("values");

    /** The method that chooses it. */
    public final String factory;

    IdKind(String factory) {
        this.factory = factory;
    }
}
