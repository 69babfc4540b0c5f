package dev.upsum.redis;

import dev.upsum.flush.Batch;
import dev.upsum.store.internal.Patience;
import dev.upsum.store.internal.RowText;
import dev.upsum.store.internal.StoreLayout;
import dev.upsum.store.internal.StoreLayout.Delta;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Adds a batch, a few hundred rows at a time: it reads them, merges in Java, and has a script store them if nothing has changed. So sums
 * are exact, where Lua's would be doubles, and other clients never wait long. Thread-safe.
 */
final class BatchWriter<K, V> {
    /** The field of the ledger that counts deletes, each of which fails the scripts that are on their way. */
    static final String DELETES = "deletes";

    private static final Duration LONGEST_CONTEST = Duration.ofSeconds(30);

    private static final String READ = """
            local found = redis.call('HMGET', KEYS[1], ARGV[1], ARGV[2])
            if #ARGV > 2 then
              for i, row in ipairs(redis.call('HMGET', KEYS[2], unpack(ARGV, 3))) do found[i + 2] = row end
            end
            for i = 1, #found do found[i] = found[i] or '' end
            return found
            """;

    // Nothing rolls back. So what can fail comes first, and is harmless to repeat: scores are set, never added to.
    // The first HSET changes nothing, and proves that the last two will be allowed.
    // An expiry other than the recorded one is noted, so that the next writer sweeps even if this one dies.
    private static final String WRITE = """
            local settings, ledger, buckets, rows = unpack(KEYS, 1, 4)
            local writer, before, after, counter, deletes, bucket, start, expiry, n = unpack(ARGV, 1, 9)
            n = tonumber(n)
            local found = redis.call('HMGET', ledger, writer, counter)
            if (found[1] or '') ~= before or (found[2] or '') ~= deletes then return {} end
            if n > 0 then
              local merged = {}
              for i, row in ipairs(redis.call('HMGET', rows, unpack(ARGV, 10, 9 + n))) do
                if (row or '') ~= ARGV[9 + n + i] then return {} end
                merged[2 * i - 1], merged[2 * i] = ARGV[9 + i], ARGV[9 + 2 * n + i]
              end
              redis.call('HSET', ledger, writer, before)
              if bucket ~= '' then
                local field, own = unpack(ARGV, #ARGV - 1)
                if string.match(redis.call('HGET', settings, field) or '', '^[^#]*') ~= own then
                  redis.call('HSET', settings, field, 'mixed')
                end
                redis.call('ZADD', buckets, start, bucket)
              end
              for k = 5, #KEYS do
                local scored = {}
                for i = 1, n do
                  local score = ARGV[9 + (k - 2) * n + i]
                  if score == '' then
                    redis.call('ZREM', KEYS[k], ARGV[9 + i])
                  else
                    scored[#scored + 1] = score
                    scored[#scored + 1] = ARGV[9 + i]
                  end
                end
                if #scored > 0 then redis.call('ZADD', KEYS[k], unpack(scored)) end
              end
              redis.call('HSET', rows, unpack(merged))
            end
            redis.call('HSET', ledger, writer, after)
            if bucket ~= '' then
              for k = 4, #KEYS do
                if expiry == '' then redis.call('PERSIST', KEYS[k]) else redis.call('PEXPIREAT', KEYS[k], expiry) end
              end
            end
            return {'stored'}
            """;

    private record Row<V>(Place place, Delta<V> delta) {}

    private final Keyspace keyspace;
    private final StoreLayout<K, V> layout;
    private final Rankings<V> rankings;
    private final Expiry expiry;

    BatchWriter(Keyspace keyspace, StoreLayout<K, V> layout, Rankings<V> rankings, Expiry expiry) {
        this.keyspace = keyspace;
        this.layout = layout;
        this.rankings = rankings;
        this.expiry = expiry;
    }

    void write(Batch<K, V> batch) {
        new Attempt(batch).run();
    }

    private final class Attempt {
        private final String writer;
        private final long number;
        private final RowText<V> text;
        private final List<Row<V>> rows;
        private final List<Place> places;
        private final Pace pace = new Pace();

        Attempt(Batch<K, V> batch) {
            this.writer = batch.writer().toString();
            this.number = batch.number();
            this.text = layout.rowsOf(batch.snapshot());
            this.rows = layout.deltasOf(batch.snapshot()).stream()
                    .map(delta -> new Row<>(Place.of(delta.id()), delta))
                    .sorted(Comparator.comparing(Row::place))
                    .toList();
            this.places = rows.stream().map(Row::place).toList();
        }

        void run() {
            Patience patience = new Patience(LONGEST_CONTEST);
            for (int from = 0; ; ) {
                if (from > 0 && from < rows.size() && !shareABucket(from - 1, from)) {
                    pace.enterBucket();
                }
                int to = endOfStep(from);
                List<Row<V>> step = rows.subList(from, to);
                List<String> found = read(step);
                Progress progress = new Progress(found.get(0));
                int first = firstAfter(progress.reachedIn(number));
                if (progress.hasAllOf(number)) {
                    return;
                } else if (first != from) {
                    from = first;
                } else if (!store(
                        step, found, progress.textAfter(number, to == rows.size() ? null : rows.get(to - 1).place))) {
                    pace.slowDown(step.size());
                    patience.pause("other writers have been changing the same rows of " + keyspace);
                } else if (to == rows.size()) {
                    return;
                } else {
                    from = to;
                    patience = new Patience(LONGEST_CONTEST);
                }
            }
        }

        /** A step stays in one bucket, and never parts rows in the same place. */
        private int endOfStep(int from) {
            int to = from;
            while (to < rows.size()
                    && shareABucket(from, to)
                    && (to - from < pace.rows() || rows.get(to).place.equals(rows.get(to - 1).place))) {
                to++;
            }
            return to;
        }

        private boolean shareABucket(int row, int other) {
            return Objects.equals(
                    rows.get(row).delta.id().bucket(),
                    rows.get(other).delta.id().bucket());
        }

        private int firstAfter(@Nullable Place reached) {
            if (reached == null) {
                return 0;
            }
            // No row compares as equal, so the search gives the point between those before and those after.
            return -1 - Collections.binarySearch(places, reached, (own, last) -> own.compareTo(last) <= 0 ? -1 : 1);
        }

        /** The writer's progress, the number of deletes, and then each row. */
        private List<String> read(List<Row<V>> step) {
            List<String> arguments = new ArrayList<>(List.of(writer, DELETES));
            step.forEach(row -> arguments.add(row.delta.id().text()));
            return keyspace.run(READ, List.of(keyspace.ledger(), keyspace.rows(bucketOf(step))), arguments);
        }

        private boolean store(List<Row<V>> step, List<String> found, String progress) {
            Instant bucket = bucketOf(step);
            List<String> stored = found.subList(2, found.size());
            List<String> merged = IntStream.range(0, step.size())
                    .mapToObj(i -> text.add(stored.get(i), step.get(i).delta))
                    .toList();

            List<String> keys = new ArrayList<>(
                    List.of(keyspace.settings(), keyspace.ledger(), keyspace.buckets(), keyspace.rows(bucket)));
            List<String> arguments = new ArrayList<>(List.of(writer, found.get(0), progress, DELETES, found.get(1)));
            arguments.addAll(
                    bucket == null
                            ? List.of("", "", "")
                            : List.of(bucket.toString(), Long.toString(bucket.getEpochSecond()), expiry.of(bucket)));
            arguments.add(Integer.toString(step.size()));
            step.forEach(row -> arguments.add(row.delta.id().text()));
            arguments.addAll(stored);
            arguments.addAll(merged);
            rankings.byName().keySet().forEach(name -> keys.add(keyspace.ranking(name, bucket)));
            arguments.addAll(rankings.scoresOf(step.stream().map(Row::delta).toList(), merged, layout));
            arguments.addAll(List.of(Settings.EXPIRY, expiry.setting()));

            pace.took(step.size(), arguments);
            return !keyspace.run(WRITE, keys, arguments).isEmpty();
        }

        private @Nullable Instant bucketOf(List<Row<V>> step) {
            return step.isEmpty() ? null : step.get(0).delta.id().bucket();
        }
    }
}
