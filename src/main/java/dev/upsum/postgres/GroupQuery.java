package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Merges a table's rows by some of the key's fields, in one statement, so that it sees every batch wholly or not at all. Immutable.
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

    /** What the rows are grouped by. It has no constants, as those mislead the planner into sorting. */
    private final List<String> groups = new ArrayList<>();

    private final @Nullable Filter ranked;
    private final Text exact;
    private final @Nullable Text quick;

    /** A statement, on either side of its condition. */
    private record Text(String before, String after) {}

    /** @param ranked null, or the table joined with a ranking that gives each row its {@link #PLACE} */
    GroupQuery(TotalsTable<?, V> table, List<Integer> fields, @Nullable Filter ranked) {
        this.table = table;
        this.keys = table.keys();
        this.parts = table.values().each();
        this.fields = fields;
        this.ranked = ranked;
        if (!fields.isEmpty()) {
            IntStream.rangeClosed(0, fields.size()).forEach(i -> groups.add("g" + i));
        }
        if (ranked != null) {
            groups.add("place");
        }
        this.exact = text(true);
        this.quick = !fields.isEmpty() && ranked == null && !streams() ? text(false) : null;
    }

    /*
     * The planner knows nothing of a column that is all NULL, and so would expect 200 times as many groups with escaped_key, and sort.
     * So a first try only asks whether there is one, which tells the overflow from the rest.
     */
    void run(Connection connection, Filter filter, Groups<V> action) throws SQLException {
        List<Group<V>> found = quick == null ? List.of() : query(connection, filter, quick);
        if (quick == null || found.stream().anyMatch(group -> group.place > 0)) {
            found = query(connection, filter, exact);
        }
        found.forEach(group -> action.accept(group.key, group.place, group.state));
    }

    private boolean streams() {
        return parts.stream().anyMatch(PartColumns::mergesInJava);
    }

    /** Unless it groups by escaped keys, a group's place is the number of those that it has mixed. */
    private Text text(boolean byEscaped) {
        String escaped = "g" + fields.size();
        String key =
                IntStream.range(0, fields.size()).mapToObj(i -> "g" + i + ", ").collect(joining())
                        + (fields.isEmpty()
                                ? "NULL::text"
                                : byEscaped ? escaped : "CASE WHEN " + escaped + " THEN 'overflow' END");
        String lead = key + (ranked == null ? ", 0" : ", place");
        String first = byEscaped
                ? lead
                : "%s, count(*) FILTER (WHERE k%s <> 'overflow' AND %s)"
                        .formatted(key, keys.columns().size() - 1, escaped);
        StringJoiner union = new StringJoiner("\nUNION ALL ");
        union.add("SELECT %s, %s FROM chosen GROUP BY %s"
                .formatted(first, select(i -> PartSql.selectMerged(parts.get(i), namesOf(i))), groupBy()));
        for (int i = 0; i < parts.size(); i++) {
            if (parts.get(i).part().type() == ResultPart.Type.BINS) {
                union.add(sumOfBins(lead, i));
            }
        }
        if (streams()) {
            union.add(eachRowsBytes(lead));
        }
        return new Text(
                "WITH chosen AS NOT MATERIALIZED (SELECT %s FROM %s WHERE "
                        .formatted(aliases(byEscaped), ranked == null ? table.qualified() : ranked.sql()),
                ")\n" + union);
    }

    private List<Group<V>> query(Connection connection, Filter filter, Text text) throws SQLException {
        List<Object> parameters = new ArrayList<>(ranked == null ? List.of() : ranked.parameters());
        parameters.addAll(filter.parameters());
        // The server works in parallel only for a result that is fetched at once.
        boolean isLarge = streams() || (!fields.isEmpty() && parts.stream().anyMatch(PartColumns::isLargeSketch));
        return collect(connection, text.before + filter.sql() + text.after, parameters, isLarge);
    }

    private String groupBy() {
        return groups.isEmpty() ? "()" : String.join(", ", groups);
    }

    /** Here the columns get names of our own, so that none of the user's can clash with one. */
    private String aliases(boolean byEscaped) {
        StringJoiner aliases = new StringJoiner(", ");
        StringJoiner anyNull = new StringJoiner(" OR ");
        for (int i = 0; i < fields.size(); i++) {
            aliases.add(keys.quoted(fields.get(i)) + " AS g" + i);
            anyNull.add(keys.quoted(fields.get(i)) + " IS NULL");
        }
        if (!fields.isEmpty()) {
            String escaped = byEscaped ? "CASE WHEN %2$s THEN %1$s END" : "%1$s IS NOT NULL AND (%2$s)";
            aliases.add(escaped.formatted(KeyColumns.ESCAPED, anyNull) + " AS g" + fields.size());
        }
        if (ranked != null) {
            aliases.add(PLACE + " AS place");
        }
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

    private String sumOfBins(String lead, int part) {
        String byBin = groups.stream().map(group -> group + ", ").collect(joining()) + "bin";
        return """
                SELECT %1$s, %2$s FROM (
                    SELECT %3$s, sum(events)::bigint AS events FROM chosen, unnest(%4$s, %5$s) AS each (bin, events)
                    GROUP BY %3$s) AS summed
                GROUP BY %6$s""".formatted(
                lead,
                select(i -> i == part ? "array_agg(bin), array_agg(events)" : PartSql.selectNothing(parts.get(i))),
                byBin,
                namesOf(part).get(0),
                namesOf(part).get(2),
                groupBy());
    }

    private String eachRowsBytes(String lead) {
        String bytes =
                select(i -> parts.get(i).mergesInJava() ? namesOf(i).get(0) : PartSql.selectNothing(parts.get(i)));
        StringJoiner order = new StringJoiner(", ", " ORDER BY ", "").setEmptyValue("");
        if (parts.stream().anyMatch(own -> own.part().type() == ResultPart.Type.STATE)) {
            if (keys.isBucketed()) {
                order.add("k" + (keys.columns().size() - 2));
            }
            IntStream.range(0, keys.columns().size()).forEach(i -> order.add("k" + i));
        }
        return "(SELECT " + lead + ", " + bytes + " FROM chosen" + order + ")";
    }

    private record Group<V>(RowKey key, long place, ResultState<V> state) {}

    private List<Group<V>> collect(Connection connection, String sql, List<Object> parameters, boolean isLarge)
            throws SQLException {
        List<Group<V>> whole = new ArrayList<>();
        Map<RowKey, ResultParts<V>.Merger> unfinished = new HashMap<>();
        Map<RowKey, Long> places = new HashMap<>();
        FetchSize fetch = new FetchSize(parts);
        boolean hasOneRowEach = parts.stream().allMatch(PartSql::hasAggregate);
        Sql.forEach(connection, sql, parameters, isLarge ? fetch.first() : 0, row -> {
            RowKey key = keys.read(row, fields);
            long place = row.getLong(fields.size() + 2);
            List<@Nullable Object> values = table.values().read(row, fields.size() + 3);
            if (isLarge) {
                fetch.note(row, values);
            }
            if (hasOneRowEach) {
                whole.add(new Group<>(key, place, table.toState(values)));
                return;
            } else if (place > 0) {
                places.put(key, place);
            }
            table.merge(
                    unfinished.computeIfAbsent(
                            key, any -> table.values().parts().merger()),
                    values);
        });
        // Each is let go as it is finished, so that no large sketch is held twice.
        unfinished
                .entrySet()
                .removeIf(group -> whole.add(new Group<>(
                        group.getKey(), places.getOrDefault(group.getKey(), 0L), table.toState(group.getValue()))));
        return whole;
    }
}
