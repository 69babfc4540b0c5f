package dev.upsum.store.internal;

import java.util.HexFormat;

/** Any string as valid Unicode with no control characters, so that it survives UTF-8 and lines of text. */
public final class Percent {
    private static final int DELETE = 0x7f;

    private Percent() {}

    /** The reserved characters, which must be ASCII, are escaped as well. */
    public static String escape(String text, String reserved) {
        StringBuilder escaped = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); ) {
            int point = text.codePointAt(i);
            i += Character.charCount(point);
            if (point < ' ' || point == DELETE || point == '%' || reserved.indexOf(point) >= 0) {
                escaped.append("%%%02X".formatted(point));
            } else if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
                escaped.append("%%u%04X".formatted(point));
            } else {
                escaped.appendCodePoint(point);
            }
        }
        return escaped.toString();
    }

    public static String unescape(String escaped) {
        StringBuilder text = new StringBuilder(escaped.length());
        for (int i = 0; i < escaped.length(); ) {
            if (escaped.charAt(i) == '%') {
                boolean isWide = escaped.startsWith("u", i + 1);
                int end = i + (isWide ? 6 : 3);
                if (end > escaped.length()) {
                    throw new IllegalArgumentException("the stored text " + escaped + " ends within an escape");
                }
                text.append((char) HexFormat.fromHexDigits(escaped, end - (isWide ? 4 : 2), end));
                i = end;
            } else {
                text.append(escaped.charAt(i++));
            }
        }
        return text.toString();
    }
}
