package dev.upsum.clickhouse;

import dev.upsum.KeyColumn;
import java.time.Instant;
import java.time.LocalDate;
import java.util.UUID;

/** A key's fields in ClickHouse's own types. They are for SQL to read, and need not be exact: the key's text names the row. */
final class FieldColumns {
    private static final long LAST_DAY = 49_672;

    private FieldColumns() {}

    static Column of(KeyColumn field, int place) {
        String type = switch (field.type()) {
            case STRING, UUID -> "String";
            case LONG -> "Int64";
            case INT -> "Int32";
            case BOOLEAN -> "UInt8";
            case DATE -> "Date";
            case INSTANT -> "DateTime";
        };
        // Always nullable, so that a field may change from long to Long, and the overflow has none.
        return new Column(
                "upsum_key_" + (place + 1),
                "Nullable(" + type + ")",
                place,
                (value, out) -> out.nullable(value, present -> write(present, out)));
    }

    private static void write(Object value, RowBinary out) {
        if (value instanceof Long whole) {
            out.int64(whole);
        } else if (value instanceof Integer whole) {
            out.whole(whole, Integer.BYTES);
        } else if (value instanceof Boolean flag) {
            out.flag(flag);
        } else if (value instanceof LocalDate date) {
            out.whole(Math.max(0, Math.min(LAST_DAY, date.toEpochDay())), Short.BYTES);
        } else if (value instanceof Instant time) {
            out.whole(Sql.dateTime(time), Integer.BYTES);
        } else {
            out.string(value.toString());
        }
    }
}
