package dev.upsum.kafka;

/**
 * When to commit, or while the offsets are not known, when to ask for them. A failure drops all since the last commit, so if failures came
 * more often than commits, nothing would ever be stored. Commits therefore come sooner after one, and then draw apart again. For one thread.
 */
final class Schedule {
    private final long usualNanos;
    private long periodNanos;
    private long began = System.nanoTime();
    private long due = began;

    Schedule(long usualNanos) {
        this.usualNanos = usualNanos;
        this.periodNanos = usualNanos;
    }

    boolean isDue() {
        return System.nanoTime() - due >= 0;
    }

    void dueIn(long nanos) {
        due = System.nanoTime() + nanos;
    }

    void startPeriod() {
        began = System.nanoTime();
        due = began + periodNanos;
    }

    void noteFailure() {
        periodNanos = Math.max(1, Math.min(periodNanos, System.nanoTime() - began) / 4);
    }

    void noteProgress() {
        periodNanos = Math.min(usualNanos, 2 * periodNanos);
    }
}
