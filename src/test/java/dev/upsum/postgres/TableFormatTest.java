package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Aggregator;
import dev.upsum.CustomAggregator;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.Totals;
import dev.upsum.WhenFull;
import dev.upsum.store.StoredMeasures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * A table of format 3, as the release that brought that format left it after {@link #offer}. If this fails, mend the code and not the
 * file.
 */
class TableFormatTest {
    private static final Path DUMP = Path.of("src/test/resources/dev/upsum/table-3/database.sql");

    static CustomAggregator<String, Long, Totals> newAggregator() {
        return Aggregator.builder().maxKeys(2, WhenFull.FOLD).buildCustom(StoredMeasures.everyKind());
    }

    static Snapshot<String, Totals> offer(int times) {
        CustomAggregator<String, Long, Totals> usage = newAggregator();
        for (int i = 0; i < times; i++) {
            for (String key : List.of("a", "b\0", "folded")) {
                LongStream.rangeClosed(1, 3).forEach(n -> usage.offer(key, n));
            }
        }
        return usage.drain();
    }

    @Test
    void theTableOpensWholeAndTakesMore() throws IOException {
        TestDatabase database = TestDatabase.withHll().with("currentSchema=measures");
        database.execute(Files.readString(DUMP));

        PostgresTable<String, Totals> store = PostgresStore.builder(database.dataSource, "t", KeyCodec.strings())
                .openFor(newAggregator());
        assertThat(store.snapshot()).isEqualTo(offer(1));
        store.commit(offer(1), Map.of("queue", 1L), Map.of("queue", 2L));

        assertThat(store.snapshot()).isEqualTo(offer(2));
    }
}
