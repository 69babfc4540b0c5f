package dev.upsum.benchmarks.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Markdown file whose text between {@code <!-- begin NAME -->} and {@code <!-- end NAME -->} is generated. */
record Page(Path file) {
    private static final Pattern BEGIN = Pattern.compile("<!-- begin ([a-z0-9-]+) -->");

    List<String> sectionNames() throws IOException {
        return BEGIN.matcher(Files.readString(file))
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    String read(String section) throws IOException {
        return find(section, Files.readString(file)).group(1).strip();
    }

    void write(String section, String markdown) throws IOException {
        String text = Files.readString(file);
        Matcher old = find(section, text);
        Files.writeString(
                file, text.substring(0, old.start(1)) + "\n\n" + markdown + "\n\n" + text.substring(old.end(1)));
    }

    private Matcher find(String section, String text) {
        String end = "<!-- end " + section + " -->";
        Matcher matcher = Pattern.compile("<!-- begin " + section + " -->(.*?)" + end, Pattern.DOTALL)
                .matcher(text);
        if (!matcher.find()) {
            throw new IllegalStateException(file + " lacks the line " + end);
        }
        return matcher;
    }
}
