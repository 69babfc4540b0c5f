package dev.upsum.internal.measures;

/** Says why a value is not one that its measure takes. Users see only the message, under the measure's name. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    Refusal(String reason) {
        super(reason, null, false, false);
    }
}
