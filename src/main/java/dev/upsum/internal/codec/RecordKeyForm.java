package dev.upsum.internal.codec;

import static java.util.stream.Collectors.joining;

import dev.upsum.KeyColumn;
import dev.upsum.internal.io.ByteInput;
import dev.upsum.internal.io.ByteOutput;
import java.lang.invoke.MethodType;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A record: its fields in the order declared, read by their accessors and put back by the canonical constructor. */
public record RecordKeyForm(Constructor<?> constructor, List<Field> fields, boolean nested) implements KeyForm {
    record Field(String name, Method accessor, KeyForm form, boolean nullable) {
        @Nullable
        Object of(Object record) {
            try {
                return accessor.invoke(record);
            } catch (ReflectiveOperationException e) {
                throw new IllegalArgumentException("cannot read " + accessor + ": " + e.getCause(), e);
            }
        }
    }

    public static RecordKeyForm of(Class<?> type) {
        if (!type.isRecord() || type.getRecordComponents().length == 0) {
            throw new IllegalArgumentException("a key must be a record with at least one field, but was "
                    + type.getName() + "; for a plain key use strings(), longs(), ints() or uuids()");
        }
        return of(type, List.of());
    }

    private static RecordKeyForm of(Class<?> type, List<Class<?>> enclosing) {
        if (enclosing.contains(type)) {
            throw new IllegalArgumentException(
                    type.getName() + " contains itself, so it has no fixed columns; use a flat record as the key");
        }
        List<Class<?>> path = new ArrayList<>(enclosing);
        path.add(type);
        RecordComponent[] components = type.getRecordComponents();
        List<Field> fields = Arrays.stream(components)
                .map(field -> new Field(
                        field.getName(),
                        opened(field.getAccessor(), type),
                        formOf(field, path),
                        !field.getType().isPrimitive()))
                .toList();
        Class<?>[] types =
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new);
        try {
            return new RecordKeyForm(opened(type.getDeclaredConstructor(types), type), fields, !enclosing.isEmpty());
        } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(type.getName() + " has no canonical constructor", e);
        }
    }

    private static KeyForm formOf(RecordComponent field, List<Class<?>> enclosing) {
        Class<?> type = MethodType.methodType(field.getType()).wrap().returnType();
        if (type.isEnum()) {
            return new Named(type);
        }
        if (type.isRecord()) {
            return of(type, enclosing);
        }
        for (KeyColumn.Type plain : KeyColumn.Type.values()) {
            if (plain.valueClass() == type) {
                return new Plain(plain);
            }
        }
        throw new IllegalArgumentException("the field " + field.getName() + " of "
                + field.getDeclaringRecord().getName() + " is a "
                + field.getGenericType().getTypeName()
                + ", but must be a String, long, int, boolean, UUID, LocalDate, Instant, enum or a record of these;"
                + " for a Bucket use KeyCodec.bucketed");
    }

    private static <T extends AccessibleObject> T opened(T member, Class<?> type) {
        if (!member.trySetAccessible()) {
            throw new IllegalArgumentException(type.getName() + " is hidden by its module; make it public in an"
                    + " exported package, or open " + type.getPackageName() + " to dev.upsum");
        }
        return member;
    }

    @Override
    public String shape() {
        return fields.stream()
                .map(field -> field.name + ":" + field.form.shape() + (field.nullable ? "?" : ""))
                .collect(joining(",", "{", "}"));
    }

    @Override
    public void write(Object record, ByteOutput out) {
        for (Field field : fields) {
            Object value = field.of(record);
            if (field.nullable) {
                out.writeBoolean(value != null);
            }
            if (value != null) {
                field.form.write(value, out);
            }
        }
    }

    @Override
    public Object read(ByteInput in) {
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            Field field = fields.get(i);
            values[i] = !field.nullable || in.readBoolean() ? field.form.read(in) : null;
        }
        return create(values);
    }

    @Override
    public void visitColumns(String path, boolean nullable, ColumnVisitor columns) {
        if (nested) {
            // Tells a null record from one whose fields are all null.
            columns.visit(path, KeyColumn.Type.BOOLEAN, false, false, null);
        }
        for (Field field : fields) {
            field.form.visitColumns(nested ? path + "." + field.name : field.name, nullable || field.nullable, columns);
        }
    }

    @Override
    public void addValues(@Nullable Object record, List<@Nullable Object> values) {
        if (nested) {
            values.add(record != null);
        }
        for (Field field : fields) {
            field.form.addValues(record == null ? null : field.of(record), values);
        }
    }

    @Override
    public @Nullable Object takeValues(Iterator<?> columns) {
        boolean present = !nested || (Boolean) columns.next();
        @Nullable Object[] values = new Object[fields.size()];
        for (int i = 0; i < values.length; i++) {
            Field field = fields.get(i);
            values[i] = field.form.takeValues(columns);
            if (present ? values[i] == null && !field.nullable : values[i] != null) {
                throw new IllegalArgumentException("the field " + field.name + " cannot be " + values[i] + " when its "
                        + constructor.getName() + " is " + (present ? "present" : "null"));
            }
        }
        return present ? create(values) : null;
    }

    private Object create(@Nullable Object[] values) {
        try {
            return constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(
                    constructor.getName() + " refused the stored fields " + Arrays.toString(values) + ": "
                            + e.getCause(),
                    e);
        }
    }
}
