package dev.upsum;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs a test's {@code main} in a JVM of its own, for what needs a small heap or another process. */
public final class ChildJvm {
    private static volatile Object[] ballast;

    private ChildJvm() {}

    /** Returns its standard output, which must be short, and fails the test unless it ends well within two minutes. */
    public static String run(int heapMegabytes, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        return run(List.of("-Xmx" + heapMegabytes + "m"), main, arguments);
    }

    /** As {@link #run(int, Class, String...)}, with any options for the JVM. */
    public static String run(List<String> options, Class<?> main, String... arguments)
            throws IOException, InterruptedException {
        Path log = Files.createTempFile("upsum-child-", ".log");
        Process child = new ProcessBuilder(command(options, main, arguments))
                .redirectError(log.toFile())
                .start();
        try {
            boolean ended = child.waitFor(2, TimeUnit.MINUTES);

            assertThat(ended && child.exitValue() == 0)
                    .as("%s ends well; it printed%n%s", main, Files.readString(log))
                    .isTrue();
            return new String(child.getInputStream().readAllBytes(), UTF_8).strip();
        } finally {
            child.destroyForcibly();
            Files.delete(log);
        }
    }

    public static List<String> command(List<String> options, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(options);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    /** For the child: leaves no room for any object for this long, and then lets go. */
    public static void fillHeapFor(long millis) throws InterruptedException {
        Thread.sleep(1); // links the call while there is room
        for (int length = 1 << 16; length > 0; length /= 2) {
            fill(length);
        }
        Thread.sleep(millis);
        ballast = null;
    }

    private static void fill(int length) {
        try {
            while (true) {
                Object[] link = new Object[length];
                link[0] = ballast;
                ballast = link;
            }
        } catch (OutOfMemoryError expected) {
            // The heap has no room left for arrays of this length.
        }
    }
}
