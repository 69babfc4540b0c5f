package dev.upsum.internal.engine;

import static java.lang.System.Logger.Level.WARNING;

import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Tells one aggregator's user, once, of keys that are compared by identity though they look like values. Thread-safe. */
final class ArrayKeyWarning {
    private static final ClassValue<Boolean> COMPARES_ARRAYS = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return comparesArrays(type, new HashSet<>());
            } catch (LinkageError namesAnAbsentClass) {
                return false;
            }
        }
    };

    private final AtomicBoolean given = new AtomicBoolean();

    boolean isDue(Object key) {
        return !given.get() && COMPARES_ARRAYS.get(key.getClass());
    }

    void give(Object key) {
        if (given.compareAndSet(false, true)) {

            System.getLogger("dev.upsum.Aggregator")
                    .log(
                            WARNING,
                            "A key of type " + key.getClass().getTypeName()
                                    + " is or holds an array, which equals only itself, so equal contents are counted under separate"
                                    + " keys; use a String, a List or ByteBuffer.wrap(bytes) in its place");
        }
    }

    private static boolean comparesArrays(Class<?> type, Set<Class<?>> seen) {
        return type.isArray()
                || (type.isRecord()
                        && seen.add(type)
                        && hasGeneratedEquals(type)
                        && Arrays.stream(type.getRecordComponents())
                                .anyMatch(field -> comparesArrays(field.getType(), seen)));
    }

    /** The compiler's is final, and one that a person wrote hardly ever is. */
    private static boolean hasGeneratedEquals(Class<?> record) {
        try {
            return Modifier.isFinal(record.getMethod("equals", Object.class).getModifiers());
        } catch (NoSuchMethodException impossible) {
            throw new LinkageError("every class has equals", impossible);
        }
    }
}
