package dev.upsum;

/** What code in Kotlin can do to a caller in Java. */
public final class Kotlin {
    private Kotlin() {}

    @SuppressWarnings("unchecked")
    public static <E extends Throwable> void throwUnchecked(Throwable checked) throws E {
        throw (E) checked;
    }
}
