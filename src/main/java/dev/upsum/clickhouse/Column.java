package dev.upsum.clickhouse;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A column of the table of rows that copies a field of the key, or a part of the result, so that SQL can read it.
 *
 * @param source the place of that field or part
 * @param write writes its cell, given the value of that field or part
 */
record Column(String name, String type, int source, BiConsumer<@Nullable Object, RowBinary> write) {}
