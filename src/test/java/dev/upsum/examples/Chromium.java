package dev.upsum.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Prerequisites;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A headless browser that makes no connections of its own. */
record Chromium(Path program) {
    /** Skips the test where there is no Chromium, except in CI, where that fails it. */
    static Chromium onPath() {
        Optional<Path> program = Arrays.stream(System.getenv("PATH").split(File.pathSeparator))
                .flatMap(directory -> Stream.of("chromium", "chromium-browser").map(name -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst();
        String reason = "chromium is not on the PATH; install it to test the dashboard";
        Prerequisites.require(program.isPresent(), reason);
        return new Chromium(program.orElseThrow());
    }

    /** Lets the page run for three seconds of virtual time, which pass at once. */
    String domAfterThreeSeconds(URI page, Path emptyDirectory) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of(
                program.toString(),
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + emptyDirectory.resolve("profile"),
                "--virtual-time-budget=3000",
                "--dump-dom"));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--no-sandbox"); // Chromium does not start as root otherwise.
        }
        command.add(page.toString());

        Path dom = emptyDirectory.resolve("dom.html");
        Path log = emptyDirectory.resolve("chromium.log");
        Process browser = new ProcessBuilder(command)
                .redirectOutput(dom.toFile())
                .redirectError(log.toFile())
                .start();
        try {
            boolean succeeded = browser.waitFor(60, TimeUnit.SECONDS) && browser.exitValue() == 0;
            assertThat(succeeded)
                    .as("Chromium ran; its log:%n%s", Files.readString(log))
                    .isTrue();
            return Files.readString(dom);
        } finally {
            browser.descendants().forEach(ProcessHandle::destroyForcibly);
            browser.destroyForcibly();
        }
    }
}
