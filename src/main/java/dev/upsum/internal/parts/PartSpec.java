package dev.upsum.internal.parts;

import dev.upsum.ResultPart;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code ResultPart} says of itself.
 *
 * @param form the sketch's kind, or a {@link StateBytes}; null for a plain value
 */
public record PartSpec(
        @Nullable String measure,
        String kind,
        String name,
        ResultPart.Type type,
        @Nullable Object form) {
    public static PartSpec plain(String kind, String name, ResultPart.Type type) {
        return new PartSpec(null, kind, name, type, null);
    }

    public PartSpec ofMeasure(String owner, String ownersKind) {
        return new PartSpec(owner, ownersKind, name, type, form);
    }

    public <T> T formAs(Class<T> expected) {
        return expected.cast(Objects.requireNonNull(form));
    }
}
