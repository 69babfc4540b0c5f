package dev.upsum.postgres;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.postgres.ColumnPlan.NewColumn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The statements that create a store's table and add measures to it, for a migration tool. It needs no database. Immutable and
 * thread-safe. A name that PostgreSQL cannot hold, or an aggregator with no stored form, throws {@link IllegalArgumentException}.
 *
 * @param <K> the type of the keys
 */
public final class PostgresDdl<K> {
    private final KeyColumns<K> keys;
    private final Bookkeeping bookkeeping;
    private final @Nullable String hllSchema;

    private PostgresDdl(KeyColumns<K> keys, Bookkeeping bookkeeping, @Nullable String hllSchema) {
        this.keys = keys;
        this.bookkeeping = bookkeeping;
        this.hllSchema = hllSchema;
    }

    /** For the table that {@link PostgresStore#builder} names alike. It goes where the search path says, and keeps sketches as bytes. */
    public static <K> PostgresDdl<K> of(String table, KeyCodec<K> keys) {
        return new PostgresDdl<>(
                new KeyColumns<>(keys), Bookkeeping.shared(Schema.ON_THE_PATH, Bookkeeping.requireTarget(table)), null);
    }

    /** The same, in a schema. */
    public PostgresDdl<K> inSchema(String schema) {
        return new PostgresDdl<>(
                keys,
                Bookkeeping.shared(new Schema(Sql.requireName(schema, "schema")), bookkeeping.target()),
                hllSchema);
    }

    /** The same, with sketches of the type {@code hll}, whose extension is in this schema. Choose alike for all of a table's scripts. */
    public PostgresDdl<K> withHllFrom(String schema) {
        return new PostgresDdl<>(keys, bookkeeping, Sql.quote(Sql.requireName(schema, "schema")));
    }

    /** A script that creates the table, and its bookkeeping if that is absent. */
    public String create(Drainable<K, ?> aggregator) {
        return new TableDdl(specOf(aggregator), bookkeeping).script(hllSchema, true);
    }

    /**
     * A script that adds the columns of the measures that only the last version has; empty if there are none. It rewrites no row, but
     * needs a moment's exclusive lock, so run it with a {@code lock_timeout}.
     *
     * @param versions the aggregator that the table was created for, and then each that has added to it, oldest first. Those in between
     *     matter only where the names of columns clash, or a measure was dropped.
     * @throws IllegalArgumentException if there are fewer than two, or they differ in more than which measures they have
     */
    public String upgrade(List<? extends Drainable<K, ?>> versions) {
        if (versions.size() < 2) {
            throw new IllegalArgumentException("an upgrade needs at least two versions, but got " + versions.size()
                    + "; for the first use create");
        }
        TableSpec<K, ?> first = specOf(versions.get(0));
        List<StoredColumn> columns = new ArrayList<>();
        List<NewColumn> added = List.of();
        for (Drainable<K, ?> version : versions) {
            TableSpec<K, ?> spec = specOf(version);
            if (!first.comment(false, "").agreesWith(spec.comment(false, ""))) {
                throw new IllegalArgumentException(
                        "a table of [" + first.comment(false, "") + "] cannot become one of [" + spec.comment(false, "")
                                + "]; create another, and copy the history");
            }
            added = new ColumnPlan<>(spec.parts(), keys, columns, hllSchema).newColumns();
            added.forEach(column -> columns.add(column.asStored(hllSchema)));
        }
        return added.isEmpty() ? "" : Sql.script(new TableDdl(first, bookkeeping).add(added));
    }

    private <V> TableSpec<K, V> specOf(Drainable<K, V> aggregator) {
        return TableSpec.of(bookkeeping.target(), keys, aggregator);
    }
}
