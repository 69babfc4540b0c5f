package dev.upsum.micrometer;

import java.util.Locale;

/** Makes any text fit to be a tag value. Quoting is the registry's job, and is left to it. */
final class Labels {
    private static final int MAX_CODE_POINTS = 200;

    private Labels() {}

    /**
     * Spells out unpaired surrogates, which UTF-8 would turn into the same question mark, and cuts long text, adding a
     * hash of the whole so that texts with one beginning stay apart.
     */
    static String printable(String text) {
        StringBuilder label = new StringBuilder();
        text.codePoints().limit(MAX_CODE_POINTS).forEach(codePoint -> {
            if (Character.getType(codePoint) == Character.SURROGATE) {
                label.append(String.format(Locale.ROOT, "\\u%04X", codePoint));
            } else {
                label.appendCodePoint(codePoint);
            }
        });
        if (text.codePointCount(0, text.length()) > MAX_CODE_POINTS) {
            label.append(String.format(Locale.ROOT, "...%08x", text.hashCode()));
        }
        return label.toString();
    }
}
