package dev.upsum.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;

/** Checks the structure of a table that nobody is changing. */
public final class TableValidator {
    /** What a table's rows add up to. */
    public record Counts(long keys, long undrainedKeys, long exactValues) {
        public Counts plus(Counts other) {
            return new Counts(keys + other.keys, undrainedKeys + other.undrainedKeys, exactValues + other.exactValues);
        }
    }

    private TableValidator() {}

    public static Counts validate(Table table, TableSettings settings) {
        assertThat(table.isRetired()).isFalse();
        Counts counts = new Counts(0, 0, 0);
        for (int shard = table.nextShard(-1); shard >= 0; shard = table.nextShard(shard)) {
            Segment segment = table.segment(shard);
            Counts own = validate(segment, table, shard, settings);
            counts = counts.plus(shard == settings.overflowShard() ? new Counts(0, 0, own.exactValues) : own);
        }
        return counts;
    }

    private static Counts validate(Segment segment, Table table, int shard, TableSettings settings) {
        Rows rows = segment.rows;
        int live = 0;
        int undrained = 0;
        long sketchBytes = 0;
        for (int row = 0; row < rows.size(); row++) {
            assertThat(segment.isLive(row)).as("the live bit of row %d", row).isEqualTo(rows.count(row) > 0);
            sketchBytes += rows.sketchBytes(row);
            if (!segment.isLive(row)) {
                assertThat(rows.peek(row).words).isEqualTo(settings.format().blank);
                assertThat(segment.hasUndrained(row)).isFalse();
                continue;
            }
            live++;
            undrained += segment.hasUndrained(row) ? 1 : 0;
            long hash = settings.hash(rows.word(row));
            assertThat(segment.find(hash, rows.word(row), rows.key(row))).isEqualTo(row);
            assertThat(shard).isIn(table.shardOf(hash), settings.overflowShard());
        }
        assertThat(segment.live()).isEqualTo(live);
        if (settings.retains()) {
            Rows fresh = segment.drainable();
            assertThat(segment.drainableCount()).isEqualTo(undrained);
            assertThat(IntStream.range(0, fresh.size()).filter(row -> fresh.count(row) > 0))
                    .hasSize(undrained);
            sketchBytes += IntStream.range(0, fresh.size())
                    .mapToLong(fresh::sketchBytes)
                    .sum();
        }
        assertThat(segment.sketchBytes).isEqualTo(sketchBytes);
        return new Counts(live, segment.drainableCount(), segment.exactValues());
    }
}
