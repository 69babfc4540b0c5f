package dev.upsum.internal.measures;

import java.util.Arrays;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A measure as its user made it. */
public record Definition<T>(
        String name,
        Kind kind,
        Speller<T> function,
        @Nullable Predicate<T> filter) {
    Definition(String name, Kind kind, Speller<T> function) {
        this(name, kind, function, null);
    }

    public Definition<T> where(Predicate<? super T> condition) {
        return new Definition<>(name, kind, function, filter == null ? condition::test : filter.and(condition));
    }

    Speller<T> speller() {
        Predicate<T> condition = filter;
        int words = kind.eventWords();
        return condition == null
                ? function
                : (event, to, at) -> {
                    if (condition.test(event)) {
                        function.spell(event, to, at);
                    } else {
                        Arrays.fill(to.words, at, at + words, 0);
                    }
                };
    }
}
