package dev.upsum.clickhouse;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.upsum.store.Criteria;
import dev.upsum.store.internal.KeyText;
import dev.upsum.store.internal.RowId;
import java.time.Instant;
import java.util.StringJoiner;

/** A selection's conditions in SQL. They test the key's text and the exact time, and give the index a range where they can. */
final class Conditions {
    private Conditions() {}

    static String of(Criteria<?> criteria, int fields) {
        if (criteria.selectsAll()) {
            return "1";
        }
        StringJoiner all = new StringJoiner(" AND ").add("upsum_key != " + Sql.text(RowId.OVERFLOW.text()));
        for (Criteria.Condition wanted : criteria.conditions()) {
            String text = KeyText.textOf(wanted.value());
            if (wanted.column() == fields) {
                all.add(at((Instant) requireNonNull(wanted.value())));
            } else if (fields == 1) {
                all.add("upsum_key = " + Sql.text(text));
            } else if (wanted.column() == 0) {
                // The brace is the character after the separator.
                all.add("upsum_key >= " + Sql.text(text + KeyText.SEPARATOR) + " AND upsum_key < "
                        + Sql.text(text + "}"));
            } else {
                all.add(field(wanted.column()) + " = " + Sql.text(text));
            }
        }
        criteria.range()
                .ifPresent(range -> all.add(time(">=", range.from()))
                        .add(time("<=", range.to()))
                        .add("NOT " + exactTime("<", range.from()))
                        .add(exactTime("<", range.to())));
        return all.toString();
    }

    static String of(RowId id) {
        return at(requireNonNullElse(id.bucket(), Instant.EPOCH)) + " AND upsum_key = " + Sql.text(id.text());
    }

    static String field(int place) {
        return "splitByChar(" + Sql.text(KeyText.SEPARATOR) + ", upsum_key)[" + (place + 1) + "]";
    }

    private static String at(Instant bucket) {
        return time("=", bucket) + " AND upsum_seconds = " + bucket.getEpochSecond() + " AND upsum_nanos = "
                + bucket.getNano();
    }

    private static String time(String comparison, Instant time) {
        return "upsum_time " + comparison + " " + Sql.dateTime(time);
    }

    private static String exactTime(String comparison, Instant time) {
        return "(upsum_seconds %1$s %2$s OR (upsum_seconds = %2$s AND upsum_nanos %1$s %3$s))"
                .formatted(comparison, time.getEpochSecond(), time.getNano());
    }
}
