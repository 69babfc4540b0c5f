package dev.upsum.examples;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/** The example's built-in client. It never has more than a few requests in flight. */
final class Visitors {
    private static final int CONNECTIONS = 4;
    private static final int PEOPLE = 5_000;
    private static final int TIMEOUT_MILLIS = 10_000;
    private static final List<String> MOST_POPULAR_FIRST =
            List.of("/products", "/", "/search", "/cart", "/login", "/checkout");

    private final URI service;

    Visitors(URI service) {
        this.service = service;
    }

    /** Sends so many requests, and returns when all are answered. */
    void browse(int requests) throws InterruptedException, ExecutionException {
        ExecutorService connections = Executors.newFixedThreadPool(CONNECTIONS);
        try {
            Callable<Integer> visit = this::visitSomewhere;
            for (Future<Integer> answer : connections.invokeAll(Collections.nCopies(requests, visit))) {
                answer.get();
            }
        } finally {
            connections.shutdownNow();
        }
    }

    /** Sends a few hundred requests a second, in slow waves. */
    void browseForever() throws InterruptedException, ExecutionException {
        for (long step = 0; ; step++) {
            browse((int) (30 + 14 * Math.sin(step / 35.0) + 6 * Math.sin(step / 11.0)));
            Thread.sleep(80);
        }
    }

    private int visitSomewhere() throws IOException {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        int page = (int) (MOST_POPULAR_FIRST.size() * random.nextDouble() * random.nextDouble());
        return visit(MOST_POPULAR_FIRST.get(page), "visitor-" + random.nextInt(PEOPLE));
    }

    /** Returns the HTTP status. */
    int visit(String encodedPath, String visitor) throws IOException {
        HttpURLConnection request =
                (HttpURLConnection) service.resolve(encodedPath).toURL().openConnection(Proxy.NO_PROXY);
        request.setRequestProperty(LatencyService.VISITOR_HEADER, visitor);
        request.setReadTimeout(TIMEOUT_MILLIS);
        return request.getResponseCode();
    }
}
