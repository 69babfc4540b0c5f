package dev.upsum.internal.codec;

import static java.util.Objects.requireNonNull;

import dev.upsum.Bucket;
import dev.upsum.KeyColumn;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** How a key, or a field of one, maps to bytes and to columns. Immutable, and equal to a form of the same type. */
public interface KeyForm {
    /** Receives the columns of a key, in order. */
    @FunctionalInterface
    interface ColumnVisitor {
        void visit(String name, KeyColumn.Type type, boolean nullable, boolean bucket, @Nullable Class<?> enumType);
    }

    /** The shape in the stored form's words. It names no class, so that classes can move and be renamed. */
    String shape();

    void write(Object value, ByteOutput out);

    Object read(ByteInput in);

    /** Visits the columns of the field at {@code path}, which is empty for a whole key. */
    void visitColumns(String path, boolean nullable, ColumnVisitor columns);

    void addValues(@Nullable Object value, List<@Nullable Object> values);

    /** Takes this form's columns, whose types the caller has checked. */
    @Nullable
    Object takeValues(Iterator<?> values);

    /** A value that is one column as it stands. */
    record Plain(KeyColumn.Type type) implements KeyForm {
        public static final Plain STRING = new Plain(KeyColumn.Type.STRING);
        static final Plain INSTANT = new Plain(KeyColumn.Type.INSTANT);

        static {
            // A switch has a class of its own, which would be lost for good if a journal's first offer met a full heap.
            STRING.write("", new ByteOutput());
        }

        @Override
        public String shape() {
            return type.name().toLowerCase(Locale.ROOT);
        }

        @Override
        public void write(Object value, ByteOutput out) {
            switch (type) {
                case STRING -> out.writeString((String) value);
                case LONG -> out.writeSigned((Long) value);
                case INT -> out.writeSigned((Integer) value);
                case BOOLEAN -> out.writeBoolean((Boolean) value);
                case DATE -> out.writeSigned(((LocalDate) value).toEpochDay());
                case UUID -> {
                    out.writeLong(((UUID) value).getMostSignificantBits());
                    out.writeLong(((UUID) value).getLeastSignificantBits());
                }
                case INSTANT -> {
                    Instant instant = (Instant) value;
                    out.writeSigned(instant.getEpochSecond());
                    out.writeUnsigned(instant.getNano());
                }
            }
        }

        @Override
        public Object read(ByteInput in) {
            try {
                return switch (type) {
                    case STRING -> in.readString();
                    case LONG -> Long.valueOf(in.readSigned());
                    case INT -> Integer.valueOf(Math.toIntExact(in.readSigned()));
                    case BOOLEAN -> Boolean.valueOf(in.readBoolean());
                    case DATE -> LocalDate.ofEpochDay(in.readSigned());
                    case UUID -> new UUID(in.readLong(), in.readLong());
                    case INSTANT -> Instant.ofEpochSecond(in.readSigned(), in.readAtMost(999_999_999, "nanoseconds"));
                };
            } catch (ArithmeticException | DateTimeException e) {
                throw ByteInput.damaged("a key's " + shape() + " is out of range: " + e.getMessage());
            }
        }

        @Override
        public void visitColumns(String path, boolean nullable, ColumnVisitor columns) {
            columns.visit(path.isEmpty() ? "key" : path, type, nullable, false, null);
        }

        @Override
        public void addValues(@Nullable Object value, List<@Nullable Object> values) {
            values.add(value);
        }

        @Override
        public @Nullable Object takeValues(Iterator<?> values) {
            return values.next();
        }
    }

    /** An enum, by name, so that adding or reordering constants does not change what is stored. */
    record Named(Class<?> type) implements KeyForm {
        @Override
        public String shape() {
            return Plain.STRING.shape();
        }

        @Override
        public void write(Object value, ByteOutput out) {
            out.writeString(((Enum<?>) value).name());
        }

        @Override
        public Object read(ByteInput in) {
            return constant(in.readString());
        }

        @Override
        public void visitColumns(String path, boolean nullable, ColumnVisitor columns) {
            columns.visit(path, KeyColumn.Type.STRING, nullable, false, type);
        }

        @Override
        public void addValues(@Nullable Object value, List<@Nullable Object> values) {
            values.add(value == null ? null : ((Enum<?>) value).name());
        }

        @Override
        public @Nullable Object takeValues(Iterator<?> values) {
            String name = (String) values.next();
            return name == null ? null : constant(name);
        }

        @SuppressWarnings({"unchecked", "rawtypes"})
        private Object constant(String name) {
            try {
                return Enum.valueOf((Class) type, name);
            } catch (IllegalArgumentException e) {
                throw new UnknownConstant(type, name);
            }
        }
    }

    /** A stored name that its enum no longer has. */
    final class UnknownConstant extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        UnknownConstant(Class<?> type, String name) {
            super("the stored name \"" + name + "\" is no constant of " + type.getName() + "; put the constant back");
        }
    }

    /** A {@link Bucket}: the key, then the start. */
    record Bucketed(KeyForm key) implements KeyForm {
        @Override
        public String shape() {
            return "bucket(" + key.shape() + ")";
        }

        @Override
        public void write(Object value, ByteOutput out) {
            key.write(((Bucket<?>) value).key(), out);
            Plain.INSTANT.write(((Bucket<?>) value).start(), out);
        }

        @Override
        public Object read(ByteInput in) {
            return new Bucket<>(key.read(in), (Instant) Plain.INSTANT.read(in));
        }

        @Override
        public void visitColumns(String path, boolean nullable, ColumnVisitor columns) {
            key.visitColumns(path, nullable, columns);
            columns.visit("bucket", KeyColumn.Type.INSTANT, nullable, true, null);
        }

        @Override
        public void addValues(@Nullable Object value, List<@Nullable Object> values) {
            Bucket<?> bucket = (Bucket<?>) requireNonNull(value);
            key.addValues(bucket.key(), values);
            values.add(bucket.start());
        }

        @Override
        public Object takeValues(Iterator<?> values) {
            return new Bucket<>(requireNonNull(key.takeValues(values)), (Instant) values.next());
        }
    }
}
