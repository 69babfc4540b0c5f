package dev.upsum.internal.table;

/** The order that breaks ties in a ranking. */
public final class KeyOrder {
    private KeyOrder() {}

    /** Ascending within one comparable class, and otherwise zero. Classes go by name, so that a mix of them is in one order too. */
    @SuppressWarnings("unchecked") // A class that is comparable only to another throws.
    public static int compare(Object left, Object right) {
        if (classOf(left) != classOf(right)) {
            return classOf(left).getName().compareTo(classOf(right).getName());
        }
        try {
            return left instanceof Comparable<?> ? ((Comparable<Object>) left).compareTo(right) : 0;
        } catch (RuntimeException notComparableAfterAll) {
            return 0;
        }
    }

    private static Class<?> classOf(Object key) {
        return key instanceof Enum<?> constant ? constant.getDeclaringClass() : key.getClass();
    }
}
