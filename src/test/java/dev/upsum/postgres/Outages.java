package dev.upsum.postgres;

import java.sql.SQLException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import javax.sql.DataSource;

/** A data source that a test can take down, and that counts who asks it. */
final class Outages {
    volatile boolean down;
    final Set<Thread> callers = ConcurrentHashMap.newKeySet();
    final AtomicInteger calls = new AtomicInteger();
    final AtomicReference<Semaphore> nextWaitsFor = new AtomicReference<>();
    final DataSource dataSource;

    Outages(DataSource real) {
        dataSource = Commits.proxy(DataSource.class, (proxy, method, arguments) -> {
            callers.add(Thread.currentThread());
            calls.incrementAndGet();
            Semaphore gate = nextWaitsFor.getAndSet(null);
            if (gate != null) {
                gate.acquireUninterruptibly();
            }
            if (down) {
                throw new SQLException("the database is down", "08001");
            }
            return Commits.call(real, method, arguments);
        });
    }
}
