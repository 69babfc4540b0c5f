package dev.upsum.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the columns of each part among those that a table has, and names the ones that it lacks.
 *
 * <p>A row's count and a table's own summary have fixed names. Any other column is <i>marked</i>: its comment says whose it is. So a name
 * that was once chosen holds, whichever measures come later and in whatever order, and versions that add columns never write the same
 * comment.
 */
final class ColumnPlan<V> {
    private static final String MARK = "upsum measure ";
    private static final String SEPARATOR = "; ";
    private static final Set<String> SYSTEM_NAMES =
            Set.of("tableoid", "xmin", "cmin", "xmax", "cmax", "ctid", "count", TotalsTable.ROW_ID);

    private static final int MOST_ROW_BYTES = 8_160;
    private static final int ROW_HEADER_BYTES = 32;

    /** The server moves any longer value out of a full row. */
    private static final int MOST_INLINE_BYTES = 24;

    private static final Set<String> ONE_WORD = Set.of("bigint", "double precision", "timestamp with time zone");

    /** A column that the table lacks. Its comment is empty unless it is marked. */
    record NewColumn(Column column, String definition, String comment) {
        StoredColumn asStored(@Nullable String hllSchema) {
            return new StoredColumn(
                    column.name(), column.type(), column.type().contains("hll(") ? hllSchema : null, comment);
        }
    }

    private final Map<String, StoredColumn> byName = new HashMap<>();
    private final Map<String, StoredColumn> byComment = new HashMap<>();
    private final Set<String> fixed = new HashSet<>(SYSTEM_NAMES);
    private final Set<String> taken = new HashSet<>();
    private final @Nullable String hllSchema;
    private final Map<ResultPart, PartColumns> placed = new HashMap<>();
    private final Map<ResultPart, List<NewColumn>> lacking = new HashMap<>();
    private final ResultParts<V> parts;

    /**
     * @param hllSchema that of the extension, if new sketches are to have its type
     * @throws IllegalArgumentException if the table's columns do not suit the parts; the message is only the difference
     */
    ColumnPlan(ResultParts<V> parts, KeyColumns<?> keys, List<StoredColumn> stored, @Nullable String hllSchema) {
        this.parts = parts;
        this.hllSchema = hllSchema;
        keys.columns().forEach(column -> fixed.add(column.name()));
        taken.addAll(fixed);
        for (StoredColumn column : stored) {
            taken.add(column.name());
            byName.put(column.name(), column);
            byComment.put(column.comment(), column);
        }
        Map<String, List<ResultPart>> measures = new LinkedHashMap<>();
        for (ResultPart part : parts.list()) {
            if (part.measure().isEmpty() && part.type() != ResultPart.Type.STATE) {
                placeFixed(part);
            } else {
                measures.computeIfAbsent(part.measure().orElse(""), any -> new ArrayList<>())
                        .add(part);
            }
        }
        List<List<ResultPart>> fresh = new ArrayList<>();
        for (List<ResultPart> measure : measures.values()) {
            if (!placeStored(measure)) {
                fresh.add(measure);
            }
        }
        placeNew(fresh);
        if (!fresh.isEmpty()) {
            Stream<String> present = stored.isEmpty()
                    ? Stream.concat(keys.columns().stream().map(Column::type), Stream.of("uuid"))
                    : stored.stream().map(StoredColumn::type);
            requireRoom(Stream.concat(
                            present,
                            newColumns().stream().map(added -> added.column().type()))
                    .toList());
        }
    }

    /** A row grows with its sketches, so one that is too wide would fail only later, and then for ever. */
    private static void requireRoom(List<String> types) {
        long bytes = ROW_HEADER_BYTES
                + types.size() / Byte.SIZE
                + types.stream()
                        .mapToLong(type -> ONE_WORD.contains(type) ? Long.BYTES : MOST_INLINE_BYTES)
                        .sum();
        if (bytes > MOST_ROW_BYTES) {
            throw new IllegalArgumentException(
                    "a row of " + types.size() + " such columns could take " + bytes + " bytes, and PostgreSQL allows "
                            + MOST_ROW_BYTES + ", so some measures need a table of their own");
        }
    }

    ValueColumns<V> values() {
        return new ValueColumns<>(
                parts,
                parts.list().stream()
                        .map(part -> Objects.requireNonNull(placed.get(part)))
                        .toList());
    }

    List<NewColumn> newColumns() {
        return parts.list().stream()
                .flatMap(part -> lacking.getOrDefault(part, List.of()).stream())
                .toList();
    }

    private void placeFixed(ResultPart part) {
        StoredColumn stored = byName.get(part.name());
        PartColumns own = PartColumns.bySuffix(part, stored == null ? hllSchema : stored.hllSchema())
                .named(suffix -> suffix.substring(1));
        placed.put(part, own);
        if (byName.isEmpty()) {
            lacking.put(
                    part,
                    own.columns().stream()
                            .map(column -> new NewColumn(column, column.name() + " " + column.type() + " NOT NULL", ""))
                            .toList());
        } else {
            own.columns().forEach(column -> require(byName.get(column.name()), column));
        }
    }

    static void require(@Nullable StoredColumn stored, Column wanted) {
        if (stored == null || !stored.hasTypeOf(wanted)) {
            throw new IllegalArgumentException("its column " + wanted.name() + " is "
                    + (stored == null ? "missing" : stored.type()) + ", but must be " + wanted.type());
        }
    }

    private static String prefixOf(ResultPart part) {
        return MARK + escaped(part.measure().orElse("")) + SEPARATOR;
    }

    private static String commentOf(ResultPart part, String suffix) {
        return prefixOf(part) + escaped(part.kind()) + SEPARATOR + (suffix.isEmpty() ? "value" : suffix.substring(1));
    }

    private static String escaped(String text) {
        return Sql.escape(text, ";\r\n");
    }

    /** False if the table has no column of this measure. */
    private boolean placeStored(List<ResultPart> measure) {
        String prefix = prefixOf(measure.get(0));
        List<String> comments = byComment.keySet().stream()
                .filter(comment -> comment.startsWith(prefix))
                .sorted()
                .toList();
        if (comments.isEmpty()) {
            return false;
        }
        for (ResultPart part : measure) {
            String first = PartColumns.bySuffix(part, null).columns().get(0).name();
            PartColumns own = PartColumns.bySuffix(
                            part, marked(part, first, comments).hllSchema())
                    .named(suffix -> marked(part, suffix, comments).name());
            own.columns().forEach(column -> require(byName.get(column.name()), column));
            placed.put(part, own);
        }
        return true;
    }

    private StoredColumn marked(ResultPart part, String suffix, List<String> ofItsMeasure) {
        StoredColumn column = byComment.get(commentOf(part, suffix));
        if (column == null) {
            throw new IllegalArgumentException("its columns are marked as " + ofItsMeasure + ", but none as ["
                    + commentOf(part, suffix) + "], and a measure that changes its kind needs a new name");
        }
        return column;
    }

    /** Sums and counts have the first claim to their own names, and every measure has one before any takes a second choice. */
    private void placeNew(List<List<ResultPart>> measures) {
        List<List<ResultPart>> clashing = new ArrayList<>();
        measures.sort(Comparator.<List<ResultPart>>comparingInt(
                        measure -> suffixesOf(measure).size())
                .thenComparing(measure -> measure.get(0).measure().orElse("")));
        for (List<ResultPart> measure : measures) {
            requireNoLostMark(measure);
            if (!tryToPlace(measure, 1)) {
                clashing.add(measure);
            }
        }
        for (List<ResultPart> measure : clashing) {
            int choice = 2;
            while (!tryToPlace(measure, choice)) {
                choice++;
            }
        }
    }

    private List<String> suffixesOf(List<ResultPart> measure) {
        return measure.stream()
                .flatMap(part -> PartColumns.bySuffix(part, null).columns().stream())
                .map(Column::name)
                .toList();
    }

    /** New columns beside ones whose comments were overwritten would read the measure's history as empty. */
    private void requireNoLostMark(List<ResultPart> measure) {
        ResultPart part = measure.get(0);
        String suffix = suffixesOf(measure).get(0);
        StoredColumn namesake = byName.get(nameOf(measure, 1, suffix));
        if (namesake != null
                && !namesake.comment().startsWith(MARK)
                && !fixed.contains(namesake.name())
                && namesake.hasTypeOf(PartColumns.bySuffix(part, namesake.hllSchema())
                        .columns()
                        .get(0))) {
            throw new IllegalArgumentException("its column " + namesake.name()
                    + " is not marked as a measure's; rename it if it is your own, or else make this the first line of its comment: "
                    + commentOf(part, suffix));
        }
    }

    private boolean tryToPlace(List<ResultPart> measure, int choice) {
        if (suffixesOf(measure).stream().anyMatch(suffix -> taken.contains(nameOf(measure, choice, suffix)))) {
            return false;
        }
        for (ResultPart part : measure) {
            PartColumns bySuffix = PartColumns.bySuffix(part, hllSchema);
            PartColumns own = bySuffix.named(suffix -> nameOf(measure, choice, suffix));
            List<NewColumn> columns = new ArrayList<>();
            for (int i = 0; i < own.columns().size(); i++) {
                Column column = own.columns().get(i);
                taken.add(column.name());
                // With a constant default or none, adding a column rewrites no row, and older writers can still insert.
                String definition =
                        column.quoted() + " " + column.type() + (own.isAdded() ? " NOT NULL DEFAULT 0" : "");
                columns.add(new NewColumn(
                        column,
                        definition,
                        commentOf(part, bySuffix.columns().get(i).name())));
            }
            placed.put(part, own);
            lacking.put(part, columns);
        }
        return true;
    }

    /** The measure's name, cut to leave room for its longest suffix, and numbered from the second choice on. */
    private String nameOf(List<ResultPart> measure, int choice, String suffix) {
        String number = choice == 1 ? "" : "_" + choice;
        if (measure.get(0).measure().isEmpty()) {
            return suffix.substring(1) + number;
        }
        int room = Sql.LONGEST_NAME_BYTES
                - number.length()
                - suffixesOf(measure).stream().mapToInt(String::length).max().orElseThrow();
        StringBuilder name = new StringBuilder();
        for (int codePoint :
                measure.get(0).measure().orElseThrow().codePoints().limit(room).toArray()) {
            String next = Sql.isStorable(codePoint) ? Character.toString(codePoint) : "_";
            room -= next.getBytes(UTF_8).length;
            name.append(room >= 0 ? next : "");
        }
        return name + number + suffix;
    }
}
