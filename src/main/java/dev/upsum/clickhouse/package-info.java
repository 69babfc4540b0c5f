/** Running totals in ClickHouse, exactly once, over HTTP: {@link dev.upsum.clickhouse.ClickHouseStore}. */
@NullMarked
package dev.upsum.clickhouse;

import org.jspecify.annotations.NullMarked;
