package dev.upsum.examples.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.upsum.examples.manual.Recipes.Message;
import dev.upsum.postgres.TestDatabase;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecipesTest {
    private final TestDatabase database = TestDatabase.plain();

    @Test
    void aSecondRunAddsToTheFirst(@TempDir Path directory) throws IOException {
        Recipes.Call call = new Recipes.Call(10, new BigDecimal("0.015"));

        assertThat(Recipes.durable(database.dataSource, directory, call)).isEqualByComparingTo("0.015");
        assertThat(Recipes.durable(database.dataSource, directory, call)).isEqualByComparingTo("0.03");
        assertThat(database.rows("SELECT key, sum(count), sum(tokens) FROM usage GROUP BY key"))
                .containsExactly("acme|2|20");
    }

    @Test
    void aConsumerThatDiesResumesFromItsStoredOffset() {
        assertThatIllegalStateException().isThrownBy(() -> Recipes.consume(database.dataSource, new OneToHundred(40)));
        Recipes.consume(database.dataSource, new OneToHundred(-1));

        assertThat(database.rows("SELECT key, count, sum FROM queued_usage")).containsExactly("acme|100|5050");
    }

    @Test
    void deltasAddToRowsThatPerEventUpsertsWrote() {
        database.execute("CREATE TABLE totals (customer text PRIMARY KEY, calls bigint, bytes bigint)");
        database.execute("INSERT INTO totals VALUES ('acme', 3, 300)");

        Recipes.upsertsAfter(database.dataSource, "acme", 50);

        assertThat(database.rows("SELECT * FROM totals")).containsExactly("acme|4|350");
    }

    private record OneToHundred(long failingOffset) implements Recipes.Partition {
        @Override
        public String name() {
            return "usage-0";
        }

        @Override
        public List<Message> readFrom(long offset) {
            if (offset == failingOffset) {
                throw new IllegalStateException("planted by the test");
            }
            return LongStream.range(offset, Math.min(100, offset + 20))
                    .mapToObj(i -> new Message(i, "acme", i + 1))
                    .toList();
        }
    }
}
