package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.ChildJvm;
import dev.upsum.fixtures.ThrowawayPostgres;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A result that is larger than the heap passes through {@code forEach}. */
@Timeout(120)
class StreamingTest {
    /** Its argument is the URL. */
    static final class Client {
        private Client() {}

        public static void main(String[] arguments) {
            AtomicLong sum = new AtomicLong();
            Batches.store(ThrowawayPostgres.dataSource(arguments[0]), "t")
                    .select()
                    .forEach((key, summary) -> sum.addAndGet(summary.sumAsLong()));
            System.out.println(sum);
        }
    }

    @Test
    void rowsAreFetchedAFewAtATime() throws Exception {
        TestDatabase database = TestDatabase.plain();
        Batches.store(database.dataSource, "t");
        database.execute(
                "INSERT INTO t SELECT lpad(i::text, 1000, 'x'), NULL, 1, i, i, i FROM generate_series(1, 50000) AS i");

        assertThat(ChildJvm.run(32, Client.class, database.url)).isEqualTo("1250025000");
    }
}
