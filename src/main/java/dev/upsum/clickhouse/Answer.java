package dev.upsum.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The lines of one response, as they arrive. The JDK's own timeout ends with the headers, and a server can stall after them. */
final class Answer implements Flow.Subscriber<String>, AutoCloseable {
    private static final int AHEAD = 256;
    private static final Object END = new Object();

    private final BlockingQueue<Object> arrived = new LinkedBlockingQueue<>();
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final Duration timeout;
    private volatile int status;
    private int taken;

    Answer(Duration timeout) {
        this.timeout = timeout;
    }

    HttpResponse.BodySubscriber<Void> subscriberFor(HttpResponse.ResponseInfo response) {
        status = response.statusCode();
        return HttpResponse.BodySubscribers.fromLineSubscriber(this, any -> null, UTF_8, "\n");
    }

    /** Known once a line or the end has arrived. */
    int status() {
        return status;
    }

    /** Null at the end. */
    @Nullable
    String nextLine() throws IOException, InterruptedException {
        Object next = arrived.poll(timeout.toMillis(), TimeUnit.MILLISECONDS);
        if (next == null) {
            throw new HttpTimeoutException("no answer within " + timeout);
        } else if (next instanceof Throwable failure) {
            Throwable cause =
                    failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
            throw new IOException(cause.toString(), cause);
        } else if (next instanceof String line) {
            if (++taken % AHEAD == 0) {
                subscription.join().request(AHEAD);
            }
            return line;
        }
        arrived.add(END);
        return null;
    }

    @Override
    public void onSubscribe(Flow.Subscription lines) {
        subscription.complete(lines);
        lines.request(2L * AHEAD);
    }

    @Override
    public void onNext(String line) {
        arrived.add(line);
    }

    @Override
    public void onError(Throwable failure) {
        arrived.add(failure);
    }

    @Override
    public void onComplete() {
        arrived.add(END);
    }

    /** Drops the connection, unless the answer was read to its end. */
    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void close() {
        if (arrived.peek() != END) {
            subscription.thenAccept(Flow.Subscription::cancel);
        }
    }
}
