package dev.upsum;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

/** What a test needs from outside the build. */
public final class Prerequisites {
    private Prerequisites() {}

    /** Without it the test is skipped, but under {@code CI=true}, where a skip would go unseen, it fails. */
    public static void require(boolean present, String reason) {
        if (!present && "true".equals(System.getenv("CI"))) {
            throw new AssertionError(reason);
        } else if (!present) {
            System.err.println("Skipping a test: " + reason);
        }
        assumeTrue(present, reason);
    }
}
