package dev.upsum;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/** Collects the warnings that the library logs, from any thread, until it is closed. */
public final class LoggedWarnings extends Handler implements AutoCloseable {
    private final Logger library = Logger.getLogger("dev.upsum");
    private final List<String> messages = new CopyOnWriteArrayList<>();

    public LoggedWarnings() {
        library.addHandler(this);
    }

    public List<String> messages() {
        return List.copyOf(messages);
    }

    @Override
    public void publish(LogRecord record) {
        if (record.getLevel().equals(Level.WARNING)) {
            messages.add(record.getMessage());
        }
    }

    @Override
    public void flush() {}

    @Override
    public void close() {
        library.removeHandler(this);
    }
}
