package dev.upsum.internal.engine;

/** Spells an event out in words. Until then it travels as loose arguments, so that an offer allocates nothing. */
public interface EventWriter {
    /** For a user's aggregate, whose event is an object, and for merges. */
    EventWriter NONE = new EventWriter() {
        @Override
        public int words() {
            return 0;
        }

        @Override
        public void write(long[] to, int at, long whole, double value, long id, long millis, int detail) {}
    };

    int words();

    void write(long[] to, int at, long whole, double value, long id, long millis, int detail);
}
