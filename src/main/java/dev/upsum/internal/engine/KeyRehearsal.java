package dev.upsum.internal.engine;

import java.util.UUID;

/** A batch looks its keys up before it begins, so that a {@code hashCode} or {@code equals} which throws records nothing. */
public final class KeyRehearsal {
    private KeyRehearsal() {}

    /** False for the usual keys whose methods cannot throw, which so pay nothing. */
    public static boolean isNeededFor(Object key) {
        return !(key instanceof String || key instanceof Long || key instanceof Integer || key instanceof UUID);
    }
}
