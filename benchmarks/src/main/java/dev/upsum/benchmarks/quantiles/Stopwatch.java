package dev.upsum.benchmarks.quantiles;

/** Times an ingestion, without the generation of its input. It runs from its creation. */
final class Stopwatch {
    private long start = System.nanoTime();

    void leaveOut(Runnable work) {
        long before = System.nanoTime();
        work.run();
        start += System.nanoTime() - before;
    }

    double millis() {
        return (double) (System.nanoTime() - start) / 1e6;
    }
}
