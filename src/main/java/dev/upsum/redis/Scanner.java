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
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.params.ScanParams;
import redis.clients.jedis.params.ZRangeParams;
import redis.clients.jedis.resps.ScanResult;

/** Finds and deletes rows a page at a time, so that other clients never wait long. Thread-safe. */
final class Scanner<K, V> implements RowSource<K, V> {
    private static final int PAGE = 200;

    /** Answers with the number of rows removed, and whether any are left. Scores go first, so that a failure leaves none without a row. */
    private static final String DELETE = """
            local removed = 0
            if #ARGV > 1 then
              for k = 3, #KEYS do redis.call('ZREM', KEYS[k], unpack(ARGV, 2)) end
              removed = redis.call('HDEL', KEYS[1], unpack(ARGV, 2))
            end
            local left = redis.call('EXISTS', KEYS[1])
            if left == 0 then redis.call('ZREM', KEYS[2], ARGV[1]) end
            return {tostring(removed), tostring(left)}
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
                (bucket, page) -> page.forEach((key, row) -> {
                    RowId id = new RowId(bucket, key);
                    action.accept(
                            id.equals(RowId.OVERFLOW)
                                    ? null
                                    : columns.stream()
                                            .map(layout.keys().valuesOf(id)::get)
                                            .toList(),
                            layout.rows().read(row));
                }));
    }

    @Override
    public long delete(Criteria<K> criteria) {
        settings.checkOnce();
        // In a script whose first command frees memory, so that a server that is full still deletes.
        keyspace.run(
                "redis.call('HDEL', KEYS[1], '') redis.call('HINCRBY', KEYS[1], ARGV[1], 1) return {}",
                List.of(keyspace.ledger()),
                List.of(BatchWriter.DELETES));
        List<String> rankings = settings.storedRankings();
        LongAdder deleted = new LongAdder();
        forEachPage(
                criteria,
                (bucket, page) -> deleted.add(
                        Long.parseLong(remove(bucket, page.keySet(), rankings).get(0))));
        return deleted.sum();
    }

    /** The server expires a bucket's rows, but not its entry in the list of buckets. */
    void forgetExpiredBuckets() {
        List<String> oldest;
        do {
            oldest = keyspace.call(redis -> redis.zrange(keyspace.buckets(), 0, 0));
        } while (!oldest.isEmpty()
                && remove(Instant.parse(oldest.get(0)), Set.of(), List.of())
                        .get(1)
                        .equals("0"));
    }

    private List<String> remove(@Nullable Instant bucket, Set<String> rows, List<String> rankings) {
        List<String> keys = new ArrayList<>(List.of(keyspace.rows(bucket), keyspace.buckets()));
        rankings.forEach(name -> keys.add(keyspace.ranking(name, bucket)));
        List<String> arguments = new ArrayList<>(List.of(String.valueOf(bucket)));
        arguments.addAll(rows);
        return keyspace.run(DELETE, keys, arguments);
    }

    private void forEachPage(Criteria<K> criteria, BiConsumer<@Nullable Instant, Map<String, String>> action) {
        settings.checkOnce();
        KeyFilter filter = new KeyFilter(criteria, layout.keys().fields().size());
        if (layout.keys().isBucketed()) {
            forEachBucket(filter.earliestSecond(), filter.latestSecond(), bucket -> {
                if (filter.takes(bucket)) {
                    scan(bucket, filter, action);
                }
            });
        }
        if (!layout.keys().isBucketed() || criteria.selectsAll()) {
            scan(null, filter, action);
        }
    }

    private void forEachBucket(double earliest, double latest, Consumer<Instant> action) {
        for (double from = earliest; from <= latest; ) {
            // Many buckets can start in one second, so a page ends with a whole one.
            List<Instant> edge =
                    buckets(ZRangeParams.zrangeByScoreParams(from, latest).limit(PAGE, 1));
            double to = edge.isEmpty() ? latest : (double) edge.get(0).getEpochSecond();
            buckets(ZRangeParams.zrangeByScoreParams(from, to)).forEach(action);
            from = Math.nextUp(to);
        }
    }

    private List<Instant> buckets(ZRangeParams range) {
        return keyspace.call(redis -> redis.zrange(keyspace.buckets(), range)).stream()
                .map(Instant::parse)
                .sorted()
                .toList();
    }

    private void scan(
            @Nullable Instant bucket, KeyFilter filter, BiConsumer<@Nullable Instant, Map<String, String>> action) {
        String only = filter.onlyKey();
        if (only != null) {
            String row = filter.takes(only) ? read(new RowId(bucket, only)) : RowText.ABSENT;
            if (!row.equals(RowText.ABSENT)) {
                action.accept(bucket, Map.of(only, row));
            }
            return;
        }
        // A scan may give a row twice.
        Set<String> seen = new HashSet<>();
        String cursor = ScanParams.SCAN_POINTER_START;
        do {
            String from = cursor;
            ScanResult<Map.Entry<String, String>> found =
                    keyspace.call(redis -> redis.hscan(keyspace.rows(bucket), from, new ScanParams().count(PAGE)));
            Map<String, String> page = new HashMap<>();
            for (Map.Entry<String, String> row : found.getResult()) {
                if (filter.takes(row.getKey()) && seen.add(row.getKey())) {
                    page.put(row.getKey(), row.getValue());
                }
                // A small hash comes whole, and the server decides what is small.
                if (page.size() == PAGE) {
                    action.accept(bucket, page);
                    page.clear();
                }
            }
            if (!page.isEmpty()) {
                action.accept(bucket, page);
            }
            cursor = found.getCursor();
        } while (!cursor.equals(ScanParams.SCAN_POINTER_START));
    }
}
