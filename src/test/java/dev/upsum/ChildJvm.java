package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a test's {@code main} in a JVM of its own, for what needs a small heap or another process. */
public final class ChildJvm {
    private ChildJvm() {}

    /** Returns the last line that it printed, and fails the test unless it ends well within two minutes. */
    public static String run(int heapMegabytes, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx" + heapMegabytes + "m",
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(List.of(arguments));
        Path log = Files.createTempFile("upsum-child-", ".log");
        Process child = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            boolean ended = child.waitFor(2, TimeUnit.MINUTES);
            List<String> lines = Files.readAllLines(log);
            assertThat(ended && child.exitValue() == 0)
                    .as("%s ends well; it printed%n%s", main, String.join("\n", lines))
                    .isTrue();
            return lines.get(lines.size() - 1);
        } finally {
            child.destroyForcibly();
            Files.delete(log);
        }
    }
}
