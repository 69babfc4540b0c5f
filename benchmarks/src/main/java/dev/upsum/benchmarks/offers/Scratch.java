package dev.upsum.benchmarks.offers;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Directories under the build's own, as the system's temporary one may be in memory, where a sync costs nothing. */
final class Scratch {
    private Scratch() {}

    static Path create() throws IOException {
        return Files.createTempDirectory(Files.createDirectories(Path.of("benchmarks", "target")), "disk-");
    }
}
