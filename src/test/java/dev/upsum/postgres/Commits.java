package dev.upsum.postgres;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.locks.LockSupport;
import javax.sql.DataSource;

/** A data source whose commits a test can replace, and the ways in which a commit can go wrong. */
final class Commits {
    interface Commit {
        void run(Connection real) throws Exception;
    }

    static final Commit CUT_BEFORE = real -> {
        real.abort(Runnable::run);
        real.commit();
    };

    static final Commit CUT_AFTER = real -> {
        real.commit();
        real.abort(Runnable::run);
        throw new SQLException("the answer to COMMIT was lost", "08006");
    };

    volatile Commit commit = Connection::commit;
    final DataSource dataSource;

    Commits(DataSource real) {
        dataSource = proxy(DataSource.class, (proxy, method, arguments) -> {
            Object result = call(real, method, arguments);
            return result instanceof Connection connection ? intercepted(connection) : result;
        });
    }

    /** Closes the socket from another thread while COMMIT may be on its way. */
    static Commit cutDuring(long delayNanos) {
        return real -> {
            Thread cutter = new Thread(() -> {
                LockSupport.parkNanos(delayNanos);
                try {
                    real.abort(Runnable::run);
                } catch (SQLException e) {
                    throw new IllegalStateException(e);
                }
            });
            cutter.start();
            real.commit();
        };
    }

    void nextOnly(Commit faulty) {
        commit = real -> {
            commit = Connection::commit;
            faulty.run(real);
        };
    }

    private Connection intercepted(Connection real) {
        return proxy(Connection.class, (proxy, method, arguments) -> {
            if (method.getName().equals("commit")) {
                commit.run(real);
                return null;
            }
            return call(real, method, arguments);
        });
    }

    static Object call(Object target, Method method, Object[] arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }

    static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(Commits.class.getClassLoader(), new Class<?>[] {type}, handler));
    }
}
