package dev.upsum.internal.journal;

import java.util.regex.Pattern;

/** The files in a journal's directory. Each {@code open} begins a <i>run</i>, with log files of its own. */
final class Names {
    static final String CHECKPOINT = "checkpoint";
    static final String DRAFT = "checkpoint.draft";

    private static final Pattern OF_A_RUN = Pattern.compile("synced-\\d{1,18}|log-\\d{1,18}-\\d{1,9}");

    private Names() {}

    static String mark(long run) {
        return "synced-" + run;
    }

    static String log(long run, int number) {
        return "log-" + run + "-" + number;
    }

    static boolean isOfAnyRun(String name) {
        return OF_A_RUN.matcher(name).matches();
    }

    static boolean isLog(String name, long run) {
        return isOfAnyRun(name) && name.startsWith("log-" + run + "-");
    }
}
