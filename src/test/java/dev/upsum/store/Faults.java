package dev.upsum.store;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;

/** Stands between a store and its server, and meddles with one request. Thread-safe. */
public final class Faults {
    /** What becomes of a request. It returns the answer, or throws if that is lost. */
    public interface Fault {
        Object meddle(Callable<Object> send) throws Exception;
    }

    public static final Fault LOST_REQUEST = send -> {
        throw new IOException("the request was lost");
    };

    public static final Fault LOST_ANSWER = send -> {
        send.call();
        throw new IOException("the answer was lost");
    };

    private Predicate<String> chosen = request -> false;
    private Fault fault;

    /** For the first request from now on that passes the test. */
    public synchronized void next(Predicate<String> chosen, Fault fault) {
        this.chosen = chosen;
        this.fault = fault;
    }

    /** For the nth such request, from 1. */
    public void nth(int n, Predicate<String> counted, Fault fault) {
        AtomicInteger seen = new AtomicInteger();
        next(request -> counted.test(request) && seen.incrementAndGet() == n, fault);
    }

    /** Whether a fault has yet to meet its request. It is then forgotten. */
    public synchronized boolean disarm() {
        boolean wasArmed = fault != null;
        next(request -> false, null);
        return wasArmed;
    }

    public Object pass(String request, Callable<Object> send) throws Exception {
        Fault due;
        synchronized (this) {
            due = chosen.test(request) ? fault : null;
            if (due != null) {
                disarm();
            }
        }
        return due == null ? send.call() : due.meddle(send);
    }
}
