package dev.upsum;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Directories of plain files. */
public final class Directories {
    private Directories() {}

    /** All but the lock, which this process would give up by reading it. */
    public static Map<String, byte[]> read(Path directory) throws IOException {
        Map<String, byte[]> files = new TreeMap<>();
        try (Stream<Path> listing = Files.list(directory)) {
            for (Path file : listing.filter(path -> !path.endsWith("lock")).toList()) {
                files.put(file.getFileName().toString(), Files.readAllBytes(file));
            }
        }
        return files;
    }

    public static Path write(Map<String, byte[]> files, Path directory) throws IOException {
        Files.createDirectories(directory);
        for (Map.Entry<String, byte[]> file : files.entrySet()) {
            Files.write(directory.resolve(file.getKey()), file.getValue());
        }
        return directory;
    }

    /** A copy beside it, with what a kill would leave now. */
    public static Path afterKill(Path directory) throws IOException {
        return write(read(directory), Files.createTempDirectory(directory.getParent(), "killed"));
    }
}
