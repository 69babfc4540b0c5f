package dev.upsum.kafka;

/**
 * When to commit, or while the offsets are not known, when to ask for them. A failure drops all since the last commit, so if failures came
 * more often than commits, nothing would ever be stored. After one, a period therefore ends early, at a number of records that doubles
 * with each commit. For one thread.
 */
final class Schedule {
    private static final long UNLIMITED = Long.MAX_VALUE / 2;

    private final long periodNanos;
    private long due = System.nanoTime();
    private long mostRecords = UNLIMITED;
    private long records;

    Schedule(long periodNanos) {
        this.periodNanos = periodNanos;
    }

    boolean isDue() {
        return System.nanoTime() - due >= 0;
    }

    void dueIn(long nanos) {
        due = System.nanoTime() + nanos;
    }

    void startPeriod() {
        dueIn(periodNanos);
        records = 0;
    }

    /** Returns how many of so many records this period has room for. */
    int admit(int waiting) {
        int admitted = (int) Math.min(waiting, mostRecords - records);
        records += admitted;
        return admitted;
    }

    boolean isFull() {
        return records == mostRecords;
    }

    void noteFailure() {
        if (records > 0) {
            mostRecords = Math.max(1, records / 4);
            records = 0;
        }
    }

    void noteProgress() {
        mostRecords = Math.min(UNLIMITED, 2 * mostRecords);
    }
}
