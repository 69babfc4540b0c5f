package dev.upsum.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.upsum.Prerequisites;
import dev.upsum.fixtures.ThrowawayPostgres;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A PgBouncer in transaction mode on a free loopback port, in front of the tests' cluster. */
final class PgBouncer implements AutoCloseable {
    private static final Path PROGRAM = Path.of("/usr/sbin/pgbouncer");

    private final int port = ThrowawayPostgres.freePort();
    private final Process process;

    PgBouncer(Path directory, int serverConnections) throws IOException, InterruptedException {
        Prerequisites.require(Files.isExecutable(PROGRAM), "PgBouncer is not installed; on Debian, install pgbouncer");
        Path settings = Files.writeString(directory.resolve("pgbouncer.ini"), """
                [databases]
                pooled = %s
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = %d
                unix_socket_dir =
                auth_type = any
                pool_mode = transaction
                default_pool_size = %d
                server_round_robin = 1
                ignore_startup_parameters = extra_float_digits
                """.formatted(
                        TestDatabase.cluster().connectionInfo("postgres"), port, serverConnections));
        List<String> command = new ArrayList<>(List.of(PROGRAM.toString(), settings.toString()));
        if (System.getProperty("user.name").equals("root")) {
            command.add("--user=nobody");
        }
        Path log = directory.resolve("pgbouncer.log");
        process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        while (!Files.readString(log).contains("process up")) {
            assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
            Thread.sleep(10);
        }
    }

    String url() {
        return "jdbc:postgresql://127.0.0.1:" + port + "/pooled?sslmode=disable&user=upsum";
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
