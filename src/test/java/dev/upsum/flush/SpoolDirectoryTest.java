package dev.upsum.flush;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.upsum.Aggregator;
import dev.upsum.ChildJvm;
import dev.upsum.KeyCodec;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;
import dev.upsum.internal.io.AtomicFile;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Timeout(150)
class SpoolDirectoryTest {
    @TempDir
    Path directory;

    /** Public, for a class loader of its own. */
    public static final class Rival {
        private Rival() {}

        public static void main(String[] arguments) {
            System.out.println(tryToStart(arguments[0]));
        }

        public static String tryToStart(String spool) {
            try {
                start(Path.of(spool)).close();
                return "started";
            } catch (IllegalStateException e) {
                return String.valueOf(e.getMessage());
            }
        }

        static Flusher<String, Summary> start(Path spool) {
            return Flusher.builder(Aggregator.builder().<String>build(), batch -> {})
                    .spoolTo(spool, SnapshotCodec.of(KeyCodec.strings()))
                    .start();
        }
    }

    private String tryInAnotherClassLoader() throws Exception {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            return (String) loader.loadClass(Rival.class.getName())
                    .getMethod("tryToStart", String.class)
                    .invoke(null, directory.toString());
        }
    }

    @Test
    void aFlusherThatIsRefusedInAnotherClassLoaderLeavesTheFirstItsLock() throws Exception {
        Flusher<String, Summary> first = Rival.start(directory);
        try (first) {
            assertThat(tryInAnotherClassLoader()).contains("in use");
            System.gc();

            assertThat(ChildJvm.run(64, Rival.class, directory.toString())).contains("in use");
        }
        assertThat(tryInAnotherClassLoader()).isEqualTo("started");
    }

    @Test
    void soDoesOneThatMeetsALockItWasNotToldOf() throws Exception {
        try (FileChannel olderRelease = FileChannel.open(directory.resolve("lock"), CREATE, WRITE)) {
            olderRelease.lock();

            assertThat(Rival.tryToStart(directory.toString())).contains("in use");
            System.gc();

            assertThat(ChildJvm.run(64, Rival.class, directory.toString())).contains("in use");
        }
        assertThat(Rival.tryToStart(directory.toString())).isEqualTo("started");
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theNameOfEachNewDirectoryIsSyncedInItsParent() throws Exception {
        Path events = directory.resolve("events.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("jdk.FileForce").withoutThreshold();
            recording.start();
            Rival.start(directory.resolve("service/usage")).close();
            recording.dump(events);
        }

        assertThat(RecordingFile.readAllEvents(events))
                .map(event -> Path.of(event.getString("path")))
                .contains(directory.toRealPath(), directory.toRealPath().resolve("service"));
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFileSystemThatRefusesToSyncADirectoryIsNoError() throws Exception {
        Path refusing = Path.of("/proc");
        try (FileChannel channel = FileChannel.open(refusing)) {
            assertThatIOException().isThrownBy(() -> channel.force(true));
        }

        assertThatNoException().isThrownBy(() -> AtomicFile.syncDirectory(refusing));
    }

    @Test
    void anInterruptedThreadCanStartAFlusherAndStaysInterrupted() {
        Thread.currentThread().interrupt();
        try {
            assertThat(Rival.tryToStart(directory.resolve("new").toString())).isEqualTo("started");
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void restoringTheSystemPropertiesLeavesNoLockBehind() {
        Flusher<String, Summary> first = Rival.start(directory);
        Properties saved = (Properties) System.getProperties().clone();
        first.close();
        System.setProperties(saved);

        assertThat(Rival.tryToStart(directory.toString())).isEqualTo("started");
    }
}
