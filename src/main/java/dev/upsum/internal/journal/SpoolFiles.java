package dev.upsum.internal.journal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The names of a spool's files: {@code <place in line>_<batch id>.batch}. A journal takes over those in its directory. */
public final class SpoolFiles {
    private static final Pattern BATCH_FILE = Pattern.compile("(\\d{18})_([-0-9a-f]{36}_\\d{1,18})\\.batch");

    /** One batch. */
    public record Spooled(long place, String id, Path file) {}

    private SpoolFiles() {}

    public static String nameOf(long place, String id) {
        return String.format(Locale.ROOT, "%018d_%s.batch", place, id);
    }

    /** Oldest first. */
    public static List<Spooled> in(Path directory) throws IOException {
        try (Stream<Path> listing = Files.list(directory)) {
            return listing.sorted()
                    .map(file -> BATCH_FILE.matcher(file.getFileName().toString()))
                    .filter(Matcher::matches)
                    .map(name ->
                            new Spooled(Long.parseLong(name.group(1)), name.group(2), directory.resolve(name.group())))
                    .toList();
        }
    }
}
