package dev.upsum;

import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.openjdk.jol.util.ObjectUtils;
import org.openjdk.jol.vm.VM;

/** The bytes that can be reached from an object, short of threads and classes. */
final class HeapSize {
    private HeapSize() {}

    static long of(Object root) {
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Deque<Object> waiting = new ArrayDeque<>(List.of(root));
        long bytes = 0;
        while (!waiting.isEmpty()) {
            Object next = waiting.pop();
            // A lane refers to its owner, from which half the JVM can be reached.
            if (next instanceof Thread || next instanceof Class || !seen.add(next)) {
                continue;
            }
            bytes += VM.current().sizeOf(next);
            referencesOf(next).filter(Objects::nonNull).forEach(waiting::push);
        }
        return bytes;
    }

    private static Stream<Object> referencesOf(Object object) {
        if (object instanceof Object[] array) {
            return Arrays.stream(array);
        }
        return Stream.<Class<?>>iterate(object.getClass(), Objects::nonNull, Class::getSuperclass)
                .flatMap(type -> Arrays.stream(type.getDeclaredFields()))
                .filter(field -> !field.getType().isPrimitive() && !Modifier.isStatic(field.getModifiers()))
                .map(field -> ObjectUtils.value(object, field));
    }
}
