package dev.upsum.postgres;

import static java.util.stream.Collectors.joining;

import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The columns that hold a result: those of each of its parts, in their order. */
record ValueColumns<V>(ResultParts<V> parts, List<PartColumns> each) {
    /** Those of a result that has only some of these parts. */
    ValueColumns<V> only(ResultParts<V> fewer) {
        Map<ResultPart, PartColumns> byPart = new HashMap<>();
        each.forEach(own -> byPart.put(own.part(), own));
        return new ValueColumns<>(
                fewer,
                fewer.list().stream()
                        .map(part -> Objects.requireNonNull(byPart.get(part)))
                        .toList());
    }

    List<Column> columns() {
        return each.stream().flatMap(own -> own.columns().stream()).toList();
    }

    boolean hasHllType() {
        return each.stream().anyMatch(own -> own.hllSchema() != null);
    }

    /** What {@link #read} needs from one row. */
    String select() {
        return each.stream()
                .map(own -> PartSql.select(own, PartSql.quoted(own)))
                .collect(joining(", "));
    }

    /** A value for each part, from the columns of a result that start at {@code first}. */
    List<@Nullable Object> read(ResultSet row, int first) throws SQLException {
        List<@Nullable Object> values = new ArrayList<>(each.size());
        int at = first;
        for (PartColumns own : each) {
            values.add(own.read(row, at));
            at += own.width();
        }
        return values;
    }
}
