package dev.upsum.clickhouse;

import dev.upsum.store.internal.Percent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A column of the view. The ledger records each, so that any instance can make the view with the measures of all.
 *
 * @param name what it should be called, if that is free
 * @param expression an aggregate over the rows of one key, or a column that they are grouped by
 */
record ViewColumn(String name, String expression) {
    private static final int LONGEST_NAME = 200;

    static ViewColumn parse(String text) {
        int space = text.indexOf(' ');
        return new ViewColumn(Percent.unescape(text.substring(0, space)), text.substring(space + 1));
    }

    String text() {
        return Percent.escape(name, " ") + " " + expression;
    }

    /** Earlier columns keep their names. An alias must not hide a column of the table, and those all start with {@code upsum_}. */
    static Map<String, ViewColumn> byFreeName(List<ViewColumn> columns) {
        Map<String, ViewColumn> named = new LinkedHashMap<>();
        for (ViewColumn column : columns) {
            String wanted = Sql.isPlain(column.name) ? column.name : Percent.escape(column.name, "");
            wanted = wanted.substring(
                    0, wanted.offsetByCodePoints(0, Math.min(LONGEST_NAME, wanted.codePointCount(0, wanted.length()))));
            // In ClickHouse a dot can mean a nested column, and an alias with brackets the result of a function.
            wanted = (wanted.startsWith("upsum_") ? "_" : "") + wanted.replaceAll("[.(]", "_");
            String name = wanted;
            for (int n = 2; named.containsKey(name); n++) {
                name = wanted + "_" + n;
            }
            named.put(name, column);
        }
        return named;
    }
}
