package dev.upsum.clickhouse;

import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Flow;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The body of one response, as it arrives. The JDK's own timeout ends with the headers, and a server can stall after them. */
final class Answer extends InputStream implements Flow.Subscriber<List<ByteBuffer>> {
    private static final int AHEAD = 8;
    private static final Object END = new Object();
    private static final Object MORE = new Object();

    private final BlockingQueue<Object> arrived = new LinkedBlockingQueue<>();
    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final Duration timeout;
    private volatile int status;
    private ByteBuffer current = ByteBuffer.allocate(0);
    private boolean hasEnded;

    Answer(Duration timeout) {
        this.timeout = timeout;
    }

    HttpResponse.BodySubscriber<Void> subscriberFor(HttpResponse.ResponseInfo response) {
        status = response.statusCode();
        return HttpResponse.BodySubscribers.fromSubscriber(this);
    }

    /** Known once a read has returned. */
    int status() {
        return status;
    }

    @Override
    public int read() throws IOException {
        return hasMore() ? Byte.toUnsignedInt(current.get()) : -1;
    }

    @Override
    public int read(byte[] into, int offset, int most) throws IOException {
        if (!hasMore()) {
            return -1;
        }
        int length = Math.min(most, current.remaining());
        current.get(into, offset, length);
        return length;
    }

    private boolean hasMore() throws IOException {
        while (!current.hasRemaining() && !hasEnded) {
            Object next = take();
            if (next instanceof Throwable failure) {
                Throwable cause = failure instanceof CompletionException && failure.getCause() != null
                        ? failure.getCause()
                        : failure;
                throw new IOException(cause.toString(), cause);
            } else if (next instanceof ByteBuffer bytes) {
                current = bytes;
            } else if (next == MORE) {
                subscription.join().request(1);
            }
            hasEnded = next == END;
        }
        return !hasEnded;
    }

    private Object take() throws IOException {
        try {
            Object next = arrived.poll(timeout.toMillis(), TimeUnit.MILLISECONDS);
            if (next == null) {
                throw new HttpTimeoutException("no answer within " + timeout);
            }
            return next;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("the thread was interrupted");
        }
    }

    @Override
    public void onSubscribe(Flow.Subscription body) {
        subscription.complete(body);
        body.request(AHEAD);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        arrived.addAll(buffers);
        arrived.add(MORE);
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
        if (!hasEnded) {
            subscription.thenAccept(Flow.Subscription::cancel);
        }
    }
}
