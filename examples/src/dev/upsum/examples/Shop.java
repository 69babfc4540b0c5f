package dev.upsum.examples;

import java.math.BigDecimal;
import java.net.HttpURLConnection;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

/** The work behind the example's routes: each waits as if on a database, usually briefly and now and then for long. */
final class Shop {
    private static final Map<String, Double> TYPICAL_MILLIS =
            Map.of("/", 0.4, "/products", 1.5, "/search", 4.0, "/cart", 1.0, "/login", 6.0, "/checkout", 10.0);

    private Shop() {}

    /** What a request to the route has earned. */
    static BigDecimal revenueOf(String route) {
        return route.equals("/checkout") ? new BigDecimal("19.99") : BigDecimal.ZERO;
    }

    /** Returns the HTTP status. */
    static int serve(String route) {
        Double typical = TYPICAL_MILLIS.get(route);
        if (typical == null) {
            return HttpURLConnection.HTTP_NOT_FOUND;
        }
        double millis = typical * Math.exp(0.6 * ThreadLocalRandom.current().nextGaussian());
        LockSupport.parkNanos((long) (millis * 1e6));
        return HttpURLConnection.HTTP_NO_CONTENT;
    }
}
