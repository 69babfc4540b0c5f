package dev.upsum.examples.metering;

import com.zaxxer.hikari.HikariDataSource;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import javax.sql.DataSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

/** At shutdown Spring stops the requests, then closes the meter, and then the pool: the order that a flusher needs. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(Plans.class)
public class MeteringApplication {
    public static void main(String[] arguments) {
        Environment started =
                SpringApplication.run(MeteringApplication.class, arguments).getEnvironment();
        System.out.printf(
                "Metering at http://%s:%s%n",
                started.getProperty("server.address"), started.getProperty("local.server.port"));
    }

    /** It connects at its first use, so the service starts during an outage too. */
    @Bean
    @ConditionalOnProperty("metering.database-url")
    HikariDataSource pool(@Value("${metering.database-url}") String url) {
        if (!url.startsWith("jdbc:postgresql:")) {
            throw new IllegalArgumentException("metering.database-url must start with jdbc:postgresql:, or be unset");
        }
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setConnectionTimeout(2_000);
        pool.addDataSourceProperty("socketTimeout", "30");
        return pool;
    }

    @Bean
    Meter meter(@Value("${metering.directory}") String name, Optional<DataSource> pool, MeterRegistry registry)
            throws IOException {
        Path directory = Files.createDirectories(Path.of(name));
        Path mark = directory.resolve("has-database");
        if (pool.isEmpty() && Files.exists(mark)) {
            throw new IllegalStateException("the usage of " + directory
                    + " is in a database or on its way there, and invoices would lack it; set metering.database-url");
        }
        Path journal = directory.resolve("journal");
        return pool.isPresent() ? new StoredMeter(journal, registry, pool.get(), mark) : new Meter(journal, registry);
    }
}
