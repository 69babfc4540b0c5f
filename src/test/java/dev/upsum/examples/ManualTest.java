package dev.upsum.examples;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Keeps the README and the pages under docs/ true to the code and to each other. */
class ManualTest {
    private static final Pattern CODE_BLOCK = Pattern.compile("(?ms)^ *```(?:java|kotlin) *$(.*?)^ *```");
    private static final Pattern CODE = Pattern.compile("(?s)```.*?```|`[^`\n]*`");
    private static final Pattern LINK = Pattern.compile("(?:]\\(|\\b(?:src|href)=\")([^)\"\\s]+)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

    static List<Path> pages() throws IOException {
        try (Stream<Path> root = Files.list(Path.of(""));
                Stream<Path> docs = Files.list(Path.of("docs"))) {
            return Stream.of(root, docs, Stream.of(Path.of("examples", "metering", "README.md")))
                    .flatMap(files -> files)
                    .filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .toList();
        }
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyCodeBlockIsPartOfACompiledExample(Path page) throws IOException {
        List<List<String>> examples = new ArrayList<>();
        examples.add(linesOf(Files.readString(Path.of("scripts/consumer/kotlin/src/main/kotlin/Measures.kt"))));
        try (Stream<Path> files = Files.walk(Path.of("examples", "src"))) {
            for (Path file :
                    files.filter(path -> path.toString().endsWith(".java")).toList()) {
                examples.add(linesOf(Files.readString(file)));
            }
        }

        assertThat(matches(CODE_BLOCK, Files.readString(page)))
                .filteredOn(block -> examples.stream()
                        .noneMatch(example -> Collections.indexOfSubList(example, linesOf(block)) >= 0))
                .as("blocks of %s that no example has line for line", page)
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("pages")
    void everyRelativeLinkResolves(Path page) throws IOException {
        List<String> broken = new ArrayList<>();
        for (String link : matches(LINK, CODE.matcher(Files.readString(page)).replaceAll(""))) {
            if (!link.contains(":") && !resolves(page, link)) {
                broken.add(link);
            }
        }

        assertThat(broken).as("broken links in %s", page).isEmpty();
    }

    private static boolean resolves(Path page, String link) throws IOException {
        String[] fileAndAnchor = link.split("#", 2);
        Path target = fileAndAnchor[0].isEmpty() ? page : page.resolveSibling(fileAndAnchor[0]);
        return Files.exists(target)
                && (fileAndAnchor.length == 1 || anchorsOf(target).contains(fileAndAnchor[1]));
    }

    /** As GitHub derives them from the headings. */
    private static List<String> anchorsOf(Path page) throws IOException {
        return matches(HEADING, Files.readString(page)).stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\p{L}\\p{N} _-]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private static List<String> matches(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(match -> match.group(1)).toList();
    }

    private static List<String> linesOf(String code) {
        return code.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
    }
}
