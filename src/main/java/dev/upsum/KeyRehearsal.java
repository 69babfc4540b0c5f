package dev.upsum;

import dev.upsum.internal.table.Table;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Runs a key's {@code hashCode} and {@code equals} before a batch begins, so that one which throws records nothing. */
final class KeyRehearsal {
    private KeyRehearsal() {}

    /** False for the usual keys whose methods cannot throw, which so pay nothing. */
    static boolean isNeededFor(Object key) {
        return !(key instanceof String || key instanceof Long || key instanceof Integer || key instanceof UUID);
    }

    /** Returns whether the key seems to have a row. */
    static boolean lookUp(@Nullable Table table, Object key) {
        long word = Table.wordOf(key);
        return table != null && table.probe(word, key);
    }
}
