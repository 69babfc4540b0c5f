package dev.upsum.postgres;

/** A column of the totals table. The type is SQL, without the settings that {@code hll} takes. */
record Column(String name, String type, Wire wire) {
    String quoted() {
        return Sql.quote(name);
    }
}
