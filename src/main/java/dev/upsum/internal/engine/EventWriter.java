package dev.upsum.internal.engine;

/** Spells an event out in words. Until then it travels as loose arguments, so that an offer allocates nothing. */
public interface EventWriter {
    /** For events that come as objects. Those of a user's aggregate have no words, and never wait in a log. */
    record None(int words) implements EventWriter {
        @Override
        public void write(long[] to, int at, long whole, double value, long id, long millis, int detail) {}
    }

    int words();

    void write(long[] to, int at, long whole, double value, long id, long millis, int detail);
}
