package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges a table's rows by some of the key's fields, in one statement, so that it sees every batch wholly or not at all.
 *
 * <p>The statement is a union. One branch has a row for each group, with all that plain aggregates merge. Each sketch of bins has a
 * branch that sums them. The last has the bytes that only Java can merge, a row for each stored one, and these stream.
 */
final class GroupQuery<V> {
    /** The columns of a ranking. No field of a record has a space in its name. */
    static final String PLACE = "\"its place\"";

    /** Hears of each group, once. Two may stand for the same values, if one has escaped a field that is not grouped by. */
    interface Groups<V> {
        void accept(RowKey key, long place, ResultState<V> state);
    }

    private final TotalsTable<?, V> table;
    private final KeyColumns<?> keys;
    private final List<PartColumns> parts;
    private final List<Integer> fields;
    private final String groups;

    GroupQuery(TotalsTable<?, V> table, List<Integer> fields) {
        this.table = table;
        this.keys = table.keys();
        this.parts = table.values().each();
        this.fields = fields;
        this.groups =
                IntStream.rangeClosed(0, fields.size()).mapToObj(i -> "g" + i).collect(joining(", ")) + ", place";
    }

    void run(Connection connection, Filter filter, Groups<V> action) throws SQLException {
        run(connection, "0", table.qualified(), filter, action);
    }

    /** The source is the table joined with a ranking, which gives each row its {@link #PLACE}. */
    void runRanked(Connection connection, Filter source, Filter filter, Groups<V> action) throws SQLException {
        List<Object> parameters = new ArrayList<>(source.parameters());
        parameters.addAll(filter.parameters());
        run(connection, PLACE, source.sql(), new Filter(filter.sql(), parameters), action);
    }

    private void run(Connection connection, String place, String source, Filter filter, Groups<V> action)
            throws SQLException {
        StringJoiner union = new StringJoiner("\nUNION ALL ");
        union.add("SELECT %1$s, %2$s FROM chosen GROUP BY %1$s"
                .formatted(groups, select(i -> PartSql.selectMerged(parts.get(i), namesOf(i)))));
        for (int i = 0; i < parts.size(); i++) {
            if (parts.get(i).part().type() == ResultPart.Type.BINS) {
                union.add(sumOfBins(i));
            }
        }
        boolean streams = parts.stream().anyMatch(PartColumns::mergesInJava);
        if (streams) {
            union.add(eachRowsBytes());
        }
        String sql = "WITH chosen AS NOT MATERIALIZED (SELECT %s, %s AS place FROM %s WHERE %s)\n%s"
                .formatted(aliases(), place, source, filter.sql(), union);
        // The server works in parallel only for a result that is fetched at once.
        boolean isLarge = streams || (table.values().hasBytes() && !fields.isEmpty());
        collect(connection, sql, filter.parameters(), isLarge, action);
    }

    /** Here the columns get names of our own, so that none of the user's can clash with one. */
    private String aliases() {
        StringJoiner aliases = new StringJoiner(", ");
        StringJoiner anyNull = new StringJoiner(" OR ");
        for (int i = 0; i < fields.size(); i++) {
            aliases.add(keys.quoted(fields.get(i)) + " AS g" + i);
            anyNull.add(keys.quoted(fields.get(i)) + " IS NULL");
        }
        String escaped =
                fields.isEmpty() ? "NULL::text" : "CASE WHEN " + anyNull + " THEN " + KeyColumns.ESCAPED + " END";
        aliases.add(escaped + " AS g" + fields.size());
        for (int i = 0; i < keys.columns().size(); i++) {
            aliases.add(keys.quoted(i) + " AS k" + i);
        }
        for (int part = 0; part < parts.size(); part++) {
            for (int i = 0; i < parts.get(part).columns().size(); i++) {
                aliases.add(parts.get(part).columns().get(i).quoted() + " AS "
                        + namesOf(part).get(i));
            }
        }
        return aliases.toString();
    }

    private List<String> namesOf(int part) {
        return IntStream.range(0, parts.get(part).columns().size())
                .mapToObj(i -> "v" + part + "_" + i)
                .toList();
    }

    private String select(IntFunction<String> ofPart) {
        return IntStream.range(0, parts.size()).mapToObj(ofPart).collect(joining(", "));
    }

    private String sumOfBins(int part) {
        return """
                SELECT %1$s, %2$s FROM (
                    SELECT %1$s, bin, sum(events)::bigint AS events
                    FROM (SELECT %1$s, unnest(%3$s) AS bin, unnest(%4$s) AS events FROM chosen) AS each
                    GROUP BY %1$s, bin) AS summed
                GROUP BY %1$s""".formatted(
                groups,
                select(i -> i == part ? "array_agg(bin), array_agg(events)" : PartSql.selectNothing(parts.get(i))),
                namesOf(part).get(0),
                namesOf(part).get(2));
    }

    private String eachRowsBytes() {
        String bytes =
                select(i -> parts.get(i).mergesInJava() ? namesOf(i).get(0) : PartSql.selectNothing(parts.get(i)));
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        if (parts.stream().anyMatch(own -> own.part().type() == ResultPart.Type.STATE)) {
            if (keys.isBucketed()) {
                order.add("k" + (keys.columns().size() - 2));
            }
            IntStream.range(0, keys.columns().size()).forEach(i -> order.add("k" + i));
        }
        return "(SELECT " + groups + ", " + bytes + " FROM chosen" + order + ")";
    }

    private record Group<V>(long place, ResultParts<V>.Merger merger) {}

    private void collect(Connection connection, String sql, List<Object> parameters, boolean isLarge, Groups<V> action)
            throws SQLException {
        Map<RowKey, Group<V>> found = new HashMap<>();
        FetchSize fetch = new FetchSize();
        boolean hasOneRowEach = parts.stream().allMatch(PartSql::hasAggregate);
        Sql.forEach(connection, sql, parameters, isLarge ? FetchSize.FIRST_WITH_BYTES : 0, row -> {
            RowKey key = keys.read(row, fields);
            long place = row.getLong(fields.size() + 2);
            List<@Nullable Object> values = table.values().read(row, fields.size() + 3);
            if (isLarge) {
                fetch.note(row, values);
            }
            if (hasOneRowEach) {
                action.accept(key, place, table.toState(values));
            } else {
                Group<V> group = found.computeIfAbsent(
                        key, any -> new Group<>(place, table.values().parts().merger()));
                table.merge(group.merger, values);
            }
        });
        for (Iterator<Map.Entry<RowKey, Group<V>>> each = found.entrySet().iterator(); each.hasNext(); each.remove()) {
            Map.Entry<RowKey, Group<V>> group = each.next();
            action.accept(group.getKey(), group.getValue().place, table.toState(group.getValue().merger));
        }
    }
}
