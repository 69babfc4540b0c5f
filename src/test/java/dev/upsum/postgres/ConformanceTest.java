package dev.upsum.postgres;

import com.zaxxer.hikari.HikariDataSource;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.store.Backend;
import dev.upsum.store.Store;
import dev.upsum.store.StoreConformance;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Nested;

/** The suite of every store, with and without the extension. */
class ConformanceTest {
    private HikariDataSource pool;

    @AfterEach
    void closePool() {
        pool.close();
    }

    @Nested
    class WithBytes extends StoreConformance {
        @Override
        protected Backend newBackend() {
            return backendOn(TestDatabase.plain());
        }
    }

    @Nested
    class WithHll extends StoreConformance {
        @Override
        protected Backend newBackend() {
            return backendOn(TestDatabase.withHll());
        }
    }

    private Backend backendOn(TestDatabase database) {
        pool = database.pool();
        Commits commits = new Commits(pool);
        return new Backend() {
            @Override
            public <K, V> Store<K, V> open(String name, KeyCodec<K> keys, Drainable<K, V> aggregator) {
                return PostgresStore.builder(commits.dataSource, name, keys)
                        .createTable()
                        .openFor(aggregator);
            }

            @Override
            public void failNextWrite() {
                commits.nextOnly(Commits.CUT_BEFORE);
            }

            @Override
            public void loseNextAnswer() {
                commits.nextOnly(real -> {
                    real.commit();
                    throw new SQLException("the answer to COMMIT was lost", "08006");
                });
            }
        };
    }
}
