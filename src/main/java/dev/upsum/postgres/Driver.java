package dev.upsum.postgres;

import java.sql.SQLException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What only PostgreSQL's own JDBC driver can tell. By reflection, as users bring their own, and may bring another. */
final class Driver {
    private Driver() {}

    /** Null if the class is not there. */
    static @Nullable Class<?> find(String name) {
        try {
            return Class.forName(name);
        } catch (ClassNotFoundException absent) {
            return null;
        }
    }

    /** The function of the server that raised an error, which no locale translates. Empty for the driver's own errors. */
    static Optional<String> serverRoutine(SQLException failure) {
        for (Throwable each = failure; each != null; each = each.getCause()) {
            try {
                Object report =
                        each.getClass().getMethod("getServerErrorMessage").invoke(each);
                if (report != null) {
                    return Optional.of(String.valueOf(
                            report.getClass().getMethod("getRoutine").invoke(report)));
                }
            } catch (ReflectiveOperationException notTheDrivers) {
                // A batch's exception has the driver's as its cause.
            }
        }
        return Optional.empty();
    }
}
