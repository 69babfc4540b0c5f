package dev.upsum.clickhouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rows in ClickHouse's binary format. Its parser of text rounds doubles wrongly, and here nothing needs escaping. For one thread. */
final class RowBinary {
    private static final BigInteger MOST_DECIMAL = BigInteger.TEN.pow(38).subtract(BigInteger.ONE);

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    RowBinary whole(long value, int width) {
        for (int i = 0; i < width; i++) {
            bytes.write((int) (value >> (Byte.SIZE * i)));
        }
        return this;
    }

    RowBinary int64(long value) {
        return whole(value, Long.BYTES);
    }

    RowBinary float64(double value) {
        return int64(Double.doubleToRawLongBits(value));
    }

    RowBinary flag(boolean value) {
        return whole(value ? 1 : 0, 1);
    }

    /** The nearest that has 38 digits. */
    RowBinary decimal(BigInteger unscaled) {
        BigInteger kept = unscaled.min(MOST_DECIMAL).max(MOST_DECIMAL.negate());
        return int64(kept.longValue()).int64(kept.shiftRight(Long.SIZE).longValue());
    }

    RowBinary length(int length) {
        int rest = length;
        for (; rest >= 0x80; rest >>>= 7) {
            bytes.write(rest | 0x80);
        }
        bytes.write(rest);
        return this;
    }

    RowBinary string(String text) {
        byte[] utf8 = text.getBytes(UTF_8);
        length(utf8.length);
        bytes.writeBytes(utf8);
        return this;
    }

    <T> void nullable(@Nullable T value, Consumer<T> write) {
        flag(value == null);
        if (value != null) {
            write.accept(value);
        }
    }

    /** A cell of one of the types of {@link PartColumns}, from its text in a result. With no text it is the type's default. */
    void parsed(String type, @Nullable String text) {
        String inner = type.contains("(") ? type.substring(type.indexOf('(') + 1, type.length() - 1) : "";
        if (type.startsWith("Nullable")) {
            nullable(Sql.isNull(text) ? null : text, present -> parsed(inner, present));
        } else if (type.startsWith("Array")) {
            String[] items = text == null || text.equals("[]")
                    ? new String[0]
                    : text.substring(1, text.length() - 1).split(",", -1);
            length(items.length);
            Stream.of(items).forEach(item -> parsed(inner, item));
        } else if (type.startsWith("Decimal")) {
            int scale = Integer.parseInt(inner.substring(inner.indexOf(' ') + 1));
            decimal(
                    text == null
                            ? BigInteger.ZERO
                            : new BigDecimal(text).setScale(scale).unscaledValue());
        } else if (type.equals("Float64")) {
            float64(text == null ? 0 : Double.parseDouble(text.replace("inf", "Infinity")));
        } else {
            int64(text == null ? 0 : Long.parseLong(text));
        }
    }

    byte[] toBytes() {
        return bytes.toByteArray();
    }
}
