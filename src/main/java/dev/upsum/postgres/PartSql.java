package dev.upsum.postgres;

import dev.upsum.ResultPart;
import java.util.List;

/**
 * How the server merges and selects one part. No merge does arithmetic on floats, whose overflow PostgreSQL would answer by failing the
 * whole batch. NULL stands for no events.
 */
final class PartSql {
    private PartSql() {}

    /** Its items in the SET list of an upsert into {@code stored}; empty if it merges in Java. */
    static String merge(PartColumns own) {
        String sql = switch (own.part().type()) {
            case COUNT, SUM -> "%1$s = stored.%1$s + excluded.%1$s";
            case MIN_LONG, MIN_DOUBLE -> "%1$s = least(stored.%1$s, excluded.%1$s)";
            case MAX_LONG, MAX_DOUBLE -> "%1$s = greatest(stored.%1$s, excluded.%1$s)";
            case FIRST -> timed("(excluded.%3$s, excluded.%1$s) < (stored.%3$s, stored.%1$s)", "least");
            case LAST -> timed("(excluded.%3$s, excluded.%1$s) > (stored.%3$s, stored.%1$s)", "greatest");
            case LATEST -> timed("excluded.%3$s >= stored.%3$s", "greatest");
            case HLL -> "%1$s = coalesce(%2$s.hll_union(stored.%1$s, excluded.%1$s), stored.%1$s, excluded.%1$s)";
            case BINS -> """
                    (%1$s, %2$s, %3$s) = (SELECT array_agg(bin), array_agg(value), array_agg(events) FROM (
                        SELECT bin, min(value) AS value, sum(events)::bigint AS events
                        FROM unnest(stored.%1$s || excluded.%1$s, stored.%2$s || excluded.%2$s,
                                    stored.%3$s || excluded.%3$s) AS each (bin, value, events)
                        GROUP BY bin ORDER BY bin) AS merged)""";
            case STATE -> "";
        };
        return own.mergesInJava() ? "" : withNames(sql, own, quoted(own));
    }

    private static String timed(String wins, String extreme) {
        return "%1$s = CASE WHEN stored.%3$s IS NULL OR " + wins + " THEN excluded.%1$s ELSE stored.%1$s END, %2$s = "
                + extreme + "(stored.%2$s, excluded.%2$s), %3$s = " + extreme + "(stored.%3$s, excluded.%3$s)";
    }

    static List<String> quoted(PartColumns own) {
        return own.columns().stream().map(Column::quoted).toList();
    }

    /** What {@link PartColumns#read} needs from one row, whose columns have these names. Decimals go as text, which keeps their scale. */
    static String select(PartColumns own, List<String> names) {
        String sql = switch (own.part().type()) {
            case COUNT, MIN_LONG, MAX_LONG, MIN_DOUBLE, MAX_DOUBLE, STATE -> "%1$s";
            case SUM -> "%1$s::text";
            case FIRST, LAST, LATEST -> "%1$s, %3$s::text";
            case HLL -> own.mergesInJava() ? "%1$s" : "%2$s.hll_send(%1$s)";
            case BINS -> "%1$s, %3$s";
        };
        return withNames(sql, own, names);
    }

    /** Whether {@link #selectMerged} has it. */
    static boolean hasAggregate(PartColumns own) {
        return !own.mergesInJava() && own.part().type() != ResultPart.Type.BINS;
    }

    /** As {@link #select}, from a group of rows. */
    static String selectMerged(PartColumns own, List<String> names) {
        String sql = switch (own.part().type()) {
            case COUNT -> "sum(%1$s)::bigint";
            case SUM -> "sum(%1$s)::text";
            case MIN_LONG, MIN_DOUBLE -> "min(%1$s)";
            case MAX_LONG, MAX_DOUBLE -> "max(%1$s)";
            case FIRST -> extremePair("min");
            case LAST, LATEST -> extremePair("max");
            case HLL -> "%2$s.hll_send(%2$s.hll_union_agg(%1$s))";
            case BINS, STATE -> "";
        };
        return hasAggregate(own) ? withNames(sql, own, names) : selectNothing(own);
    }

    /** Unlike an ordered aggregate, it needs no sort. A float keeps all its digits only by way of its text. */
    private static String extremePair(String extreme) {
        String pair = "(" + extreme + "(ARRAY[%3$s, %1$s::text::numeric]) FILTER (WHERE %3$s IS NOT NULL))";
        return pair + "[2]::float8, " + pair + "[1]::text";
    }

    /** As {@link #select}, with NULLs. */
    static String selectNothing(PartColumns own) {
        return switch (own.part().type()) {
            case COUNT, MIN_LONG, MAX_LONG -> "NULL::bigint";
            case SUM -> "NULL::text";
            case MIN_DOUBLE, MAX_DOUBLE -> "NULL::float8";
            case FIRST, LAST, LATEST -> "NULL::float8, NULL::text";
            case HLL, STATE -> "NULL::bytea";
            case BINS -> "NULL::integer[], NULL::bigint[]";
        };
    }

    /** The names are only ever arguments, so they stay text. A sketch's second is the schema of its extension. */
    private static String withNames(String template, PartColumns own, List<String> names) {
        return own.hllSchema() == null
                ? template.formatted(names.toArray())
                : template.formatted(names.get(0), own.hllSchema());
    }
}
