package dev.upsum.redis;

import static java.util.Objects.requireNonNullElse;

import dev.upsum.ResultState;
import dev.upsum.store.Criteria;
import dev.upsum.store.internal.RowId;
import dev.upsum.store.internal.RowSource;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Finds and deletes rows a page at a time, so that other clients never wait long. Thread-safe. */
final class Scanner<K, V> implements RowSource<K, V> {
    private static final int PAGE = 500;
    private static final String START = "0";

    /** A cursor means nothing to another process, and a client turns to one unasked when a slot moves or a replica takes over. */
    private static final String SCAN = """
            local page = redis.call('HSCAN', KEYS[1], ARGV[1], 'COUNT', ARGV[2])
            table.insert(page[2], string.match(redis.call('INFO', 'server'), 'run_id:(%S+)') or '')
            table.insert(page[2], page[1])
            return page[2]
            """;

    /** Fails the writes on their way, and names the process. Its first command frees memory, so that a full server still runs it. */
    private static final String FENCE = """
            redis.call('HDEL', KEYS[1], '')
            redis.call('HINCRBY', KEYS[1], ARGV[1], 1)
            return {string.match(redis.call('INFO', 'server'), 'run_id:(%S+)') or ''}
            """;

    /** Scores go first, so that a failure leaves none without a row. */
    private static final String DELETE = """
            for k = 3, #KEYS do redis.call('ZREM', KEYS[k], unpack(ARGV, 2)) end
            local removed = redis.call('HDEL', KEYS[1], unpack(ARGV, 2))
            if redis.call('EXISTS', KEYS[1]) == 0 then redis.call('ZREM', KEYS[2], ARGV[1]) end
            return {tostring(removed)}
            """;

    private final Keyspace keyspace;
    private final StoreLayout<K, V> layout;
    private final Settings settings;

    Scanner(Keyspace keyspace, StoreLayout<K, V> layout, Settings settings) {
        this.keyspace = keyspace;
        this.layout = layout;
        this.settings = settings;
    }

    String read(RowId id) {
        settings.checkOnce();
        return keyspace.call(
                redis -> requireNonNullElse(redis.hget(keyspace.rows(id.bucket()), id.text()), RowText.ABSENT));
    }

    @Override
    public void forEachRow(Criteria<K> criteria, BiConsumer<RowId, ResultState<V>> action) {
        forEachPage(
                criteria,
                (bucket, page) ->
                        page.forEach((key, row) -> action.accept(new RowId(bucket, key), layout.stateOf(row))));
    }

    @Override
    public void forEachShare(
            Criteria<K> criteria,
            List<Integer> columns,
            BiConsumer<@Nullable List<@Nullable Object>, List<@Nullable Object>> action) {
        forEachPage(
                criteria,
                (bucket, page) -> page.forEach((key, row) -> action.accept(
                        layout.keys().groupOf(new RowId(bucket, key), columns),
                        layout.rows().read(row))));
    }

    @Override
    public long delete(Criteria<K> criteria) {
        settings.checkOnce();
        List<String> rankings = settings.storedRankings();
        LongAdder deleted = new LongAdder();
        String server = fence();
        String before;
        // A replica that takes over may have rows that are gone from the last server.
        do {
            forEachPage(criteria, (bucket, page) -> deleted.add(remove(bucket, page.keySet(), rankings)));
            before = server;
            server = fence();
        } while (!server.equals(before));
        return deleted.sum();
    }

    private String fence() {
        return keyspace.run(FENCE, List.of(keyspace.ledger()), List.of(BatchWriter.DELETES))
                .get(0);
    }

    private long remove(@Nullable Instant bucket, Set<String> rows, List<String> rankings) {
        List<String> keys = new ArrayList<>(List.of(keyspace.rows(bucket), keyspace.buckets()));
        rankings.forEach(name -> keys.add(keyspace.ranking(name, bucket)));
        List<String> arguments = new ArrayList<>(List.of(String.valueOf(bucket)));
        arguments.addAll(rows);
        return Long.parseLong(keyspace.run(DELETE, keys, arguments).get(0));
    }

    private void forEachPage(Criteria<K> criteria, BiConsumer<@Nullable Instant, Map<String, String>> action) {
        settings.checkOnce();
        Pace pace = new Pace();
        KeyFilter filter = new KeyFilter(criteria, layout.keys().fields().size());
        if (layout.keys().isBucketed()) {
            new BucketList(keyspace).forEach(filter.earliestSecond(), filter.latestSecond(), bucket -> {
                if (filter.takes(bucket)) {
                    scan(bucket, filter, pace, action);
                }
            });
        }
        if (!layout.keys().isBucketed() || criteria.selectsAll()) {
            scan(null, filter, pace, action);
        }
    }

    private void scan(
            @Nullable Instant bucket,
            KeyFilter filter,
            Pace pace,
            BiConsumer<@Nullable Instant, Map<String, String>> action) {
        String only = filter.onlyKey();
        if (only != null) {
            String row = filter.takes(only) ? read(new RowId(bucket, only)) : RowText.ABSENT;
            if (!row.equals(RowText.ABSENT)) {
                action.accept(bucket, Map.of(only, row));
            }
            return;
        }
        pace.enterBucket();
        // A scan may give a row twice.
        Set<String> seen = new HashSet<>();
        String cursor = START;
        String server = "";
        while (true) {
            List<String> found =
                    keyspace.run(SCAN, List.of(keyspace.rows(bucket)), List.of(cursor, Integer.toString(pace.rows())));
            int end = found.size() - 2;
            pace.took(end / 2, found);
            Map<String, String> page = new HashMap<>();
            for (int i = 0; i < end; i += 2) {
                if (filter.takes(found.get(i)) && seen.add(found.get(i))) {
                    page.put(found.get(i), found.get(i + 1));
                }
                // A small hash comes whole, and the server decides what is small.
                if (page.size() == PAGE || (i + 2 == end && !page.isEmpty())) {
                    action.accept(bucket, page);
                    page.clear();
                }
            }
            boolean hasMoved = !cursor.equals(START) && !server.equals(found.get(end));
            server = found.get(end);
            cursor = hasMoved ? START : found.get(end + 1);
            if (!hasMoved && cursor.equals(START)) {
                return;
            }
        }
    }
}
