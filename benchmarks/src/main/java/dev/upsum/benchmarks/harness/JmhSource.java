package dev.upsum.benchmarks.harness;

/** Where runs of JMH come from. */
public interface JmhSource {
    /** One benchmark method, to be run with the settings in its annotations unless they are overridden. */
    Jmh jmh(Class<?> benchmark, String method);
}
