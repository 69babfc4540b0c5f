package dev.upsum.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** Text in ClickHouse's SQL, where a backslash escapes. */
final class Sql {
    private Sql() {}

    static String name(String name) {
        return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`";
    }

    static String text(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'";
    }

    /** What a {@code DateTime} holds for a time, which is the nearest in the years 1970 to 2105. */
    static long dateTime(@Nullable Instant time) {
        return time == null ? 0 : Math.max(0, Math.min(4_291_747_199L, time.getEpochSecond()));
    }

    /** Files are named after tables and databases, with up to nine bytes for each character. */
    static String requireName(String name, String what) {
        if (name.isEmpty() || name.getBytes(UTF_8).length > 60 || !isPlain(name)) {
            throw new IllegalArgumentException("the name of a " + what
                    + " must have from 1 to 60 bytes of UTF-8 and no control characters, but was \"" + name + "\"");
        }
        return name;
    }

    /** For a number in a result. Old servers write NULL in small capitals. */
    static boolean isNull(@Nullable String number) {
        return "\\N".equals(number) || "ᴺᵁᴸᴸ".equals(number);
    }

    static boolean isPlain(String name) {
        return name.codePoints()
                .noneMatch(point -> Character.isISOControl(point) || Character.getType(point) == Character.SURROGATE);
    }
}
