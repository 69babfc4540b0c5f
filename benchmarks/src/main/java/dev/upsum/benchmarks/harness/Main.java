package dev.upsum.benchmarks.harness;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** The program behind {@code scripts/benchmark}. It runs in the project's root directory. */
public final class Main {
    private Main() {}

    public static void main(String[] words) throws Exception {
        Page page = new Page(Path.of("docs", "performance.md"));
        List<String> known = page.sectionNames();
        String usage = Arguments.USAGE + "\nsections: " + String.join(" ", known);
        Arguments arguments;
        try {
            arguments = Arguments.parse(words);
            for (String name : arguments.sections()) {
                if (!known.contains(name)) {
                    throw new IllegalArgumentException("no section or option is named " + name);
                }
            }
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n\n" + usage);
            System.exit(2);
            return;
        }
        if (arguments.help()) {
            System.out.println(usage);
            return;
        }

        JmhRunner runner = new JmhRunner(arguments.smoke());
        List<String> failed = new ArrayList<>();
        for (String name : arguments.sections().isEmpty() ? known : arguments.sections()) {
            try {
                measure(name, page, runner, arguments);
            } catch (Exception e) {
                // A long run should not lose its later sections to one that fails.
                System.err.println(name + " failed, and its tables are unchanged:");
                e.printStackTrace(System.err);
                failed.add(name);
            }
        }
        if (!failed.isEmpty()) {
            System.err.println("failed sections: " + String.join(" ", failed));
            System.exit(1);
        }
    }

    private static void measure(String name, Page page, JmhRunner runner, Arguments arguments) throws Exception {
        System.out.println("== " + name);
        long start = System.nanoTime();
        Report report = new Report(name, page.read(name), runner, arguments);
        sectionNamed(name).measure(report);
        if (!report.measuredAnything()) {
            System.out.println("No row was measured.\n");
            return;
        }
        String markdown = report.toMarkdown();
        System.out.printf(
                "%n%s%n%n%s took %d s%n%n",
                markdown, name, Duration.ofNanos(System.nanoTime() - start).toSeconds());
        if (!arguments.dryRun()) {
            page.write(name, markdown);
            report.writeFiles();
        }
    }

    private static Section sectionNamed(String name) throws ReflectiveOperationException {
        String camelCase = Arrays.stream(name.split("-"))
                .map(word -> Character.toUpperCase(word.charAt(0)) + word.substring(1))
                .collect(Collectors.joining());
        return Class.forName("dev.upsum.benchmarks." + camelCase + "Section")
                .asSubclass(Section.class)
                .getConstructor()
                .newInstance();
    }
}
