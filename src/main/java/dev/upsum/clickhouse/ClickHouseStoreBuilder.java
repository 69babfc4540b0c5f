package dev.upsum.clickhouse;

import static java.util.Objects.requireNonNull;

import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.store.StorageException;
import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The settings of a {@link ClickHouseStore}. For one thread.
 *
 * @param <K> the type of the keys
 */
public final class ClickHouseStoreBuilder<K> {
    /** Each client has a thread and a pool of connections, so stores share one. */
    private static final class Shared {
        static final HttpClient CLIENT = HttpClient.newHttpClient();
    }

    private final URI address;
    private final String name;
    private final KeyCodec<K> keys;
    private String database = "default";
    private Server.@Nullable Login login;
    private @Nullable HttpClient client;
    private Duration timeout = Duration.ofSeconds(30);
    private boolean create;
    private boolean isLazy;

    ClickHouseStoreBuilder(URI address, String name, KeyCodec<K> keys) {
        // The address is not quoted, as it may hold a password.
        if (!("http".equalsIgnoreCase(address.getScheme()) || "https".equalsIgnoreCase(address.getScheme()))
                || address.getHost() == null
                || address.getRawUserInfo() != null
                || address.getRawQuery() != null
                || address.getRawFragment() != null) {
            throw new IllegalArgumentException(
                    "the server's address must be like https://host:8443, with no user or query in it;"
                            + " give those to credentials(...) and database(...)");
        }
        this.address = address.getRawPath().isEmpty() ? URI.create(address + "/") : address;
        this.name = Sql.requireName(name, "store");
        this.keys = requireNonNull(keys, "keys");
    }

    /**
     * The database, which must exist. Unless set, it is {@code default}.
     *
     * @throws IllegalArgumentException for a name that a store could not have
     */
    public ClickHouseStoreBuilder<K> database(String database) {
        this.database = Sql.requireName(database, "database");
        return this;
    }

    /**
     * Who to log in as. They are sent in a header, so use HTTPS where others can listen. Unless set, the server's default user is taken.
     *
     * @throws IllegalArgumentException if the user has a colon
     */
    public ClickHouseStoreBuilder<K> credentials(String user, String password) {
        if (user.contains(":")) {
            throw new IllegalArgumentException("a user's name cannot have a colon over HTTP; give the password apart");
        }
        login = new Server.Login(user, requireNonNull(password, "password"));
        return this;
    }

    /** The client to use, as for certificates of your own or a proxy. Unless set, stores share one with the JDK's defaults. */
    public ClickHouseStoreBuilder<K> httpClient(HttpClient client) {
        this.client = requireNonNull(client, "client");
        return this;
    }

    /**
     * The longest wait for an answer, or for its next row. Unless set, it is 30 seconds. After a process dies in a write or a delete,
     * what it held up waits for twice as long, so give all instances the same.
     *
     * @throws IllegalArgumentException unless it is from a second to an hour
     */
    public ClickHouseStoreBuilder<K> timeout(Duration timeout) {
        if (timeout.compareTo(Duration.ofSeconds(1)) < 0 || timeout.compareTo(Duration.ofHours(1)) > 0) {
            throw new IllegalArgumentException("the timeout must be from a second to an hour, but was " + timeout);
        }
        this.timeout = timeout;
        return this;
    }

    /**
     * Lets {@link #openFor} create the tables and the view, and add the columns of new measures. That rewrites no row, but the view is
     * absent for a moment. Safe when instances start together.
     */
    public ClickHouseStoreBuilder<K> createTable() {
        create = true;
        return this;
    }

    /** Lets a service start while the server is down. The work of {@link #openFor} is then done by the first call that needs it. */
    public ClickHouseStoreBuilder<K> openLazily() {
        isLazy = true;
        return this;
    }

    /**
     * Checks the tables against the keys and the aggregator, and returns the store. The aggregator is not kept.
     *
     * @throws IllegalArgumentException if the store was made for other keys, buckets or settings, or has a measure of the same name and
     *     another kind; if a table of yours has its name; or if an aggregate has no codec
     * @throws IllegalStateException if a table or a measure is missing, and {@link #createTable} is not set
     * @throws StorageException if the server fails, or refuses the credentials
     */
    public <V> ClickHouseStore<K, V> openFor(Drainable<K, V> aggregator) {
        Server server = new Server(client == null ? Shared.CLIENT : client, address, database, login, timeout);
        ClickHouseStore<K, V> store = new ClickHouseStore<>(server, name, keys, aggregator, create);
        if (!isLazy) {
            store.open();
        }
        return store;
    }
}
