package dev.upsum.benchmarks.harness;

/**
 * One generated part of the performance page. The markers named {@code stored-form} are filled by the public class
 * {@code dev.upsum.benchmarks.StoredFormSection}.
 */
public interface Section {
    void measure(Report report) throws Exception;
}
