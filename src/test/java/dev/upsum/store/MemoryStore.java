package dev.upsum.store;

import dev.upsum.Bucket;
import dev.upsum.KeyCodec;
import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import dev.upsum.flush.Batch;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** A store on the public API alone, which shows that this suffices, and that the conformance suite assumes no SQL. */
final class MemoryStore<K, V> implements Store<K, V> {
    /** What the instances of one store share. A row has a value for each part that was ever written, and the overflow has no key. */
    static final class Data {
        final Map<Optional<Object>, Map<ResultPart, Object>> rows = new HashMap<>();
        final Map<UUID, Set<Long>> applied = new HashMap<>();
        final Map<Object, Object> kinds = new HashMap<>();
    }

    private final Data data;
    private final KeyCodec<K> keys;
    private final ResultParts<V> parts;
    private final TimeBuckets buckets;
    private final Consumer<Runnable> network;

    MemoryStore(Data data, KeyCodec<K> keys, Snapshot<K, V> sample, Consumer<Runnable> network) {
        this.data = data;
        this.keys = keys;
        this.parts = ResultParts.of(sample);
        this.buckets = SummaryParts.timeBuckets(sample)
                .flatMap(SummaryParts::parseTimeBuckets)
                .orElse(null);
        this.network = network;
        requireSame("keys", keys);
        parts.list().forEach(part -> requireSame(part.measure(), part.kind()));
    }

    private void requireSame(Object name, Object kind) {
        synchronized (data) {
            if (!data.kinds.computeIfAbsent(name, any -> kind).equals(kind)) {
                throw new IllegalArgumentException(name + " is " + data.kinds.get(name));
            }
        }
    }

    @Override
    public void requireSettingsOf(Snapshot<K, V> snapshot) {
        parts.requireAll(ResultParts.of(snapshot));
    }

    @Override
    public void write(Batch<K, V> batch) {
        requireSettingsOf(batch.snapshot());
        ResultParts<V> given = ResultParts.of(batch.snapshot());
        network.accept(() -> {
            synchronized (data) {
                if (data.applied
                        .computeIfAbsent(batch.writer(), any -> new HashSet<>())
                        .add(batch.number())) {
                    batch.snapshot().states().forEach((key, state) -> add(Optional.of(key), given, state));
                    add(Optional.empty(), given, batch.snapshot().overflowState());
                }
            }
        });
    }

    private void add(Optional<Object> key, ResultParts<V> given, ResultState<V> state) {
        Map<ResultPart, Object> row = data.rows.computeIfAbsent(key, any -> new HashMap<>());
        Iterator<Object> values = given.split(state).iterator();
        given.list().forEach(part -> row.put(part, part.merge(row.get(part), values.next())));
    }

    private ResultState<V> stateOf(Optional<Object> key) {
        synchronized (data) {
            Map<ResultPart, Object> row = data.rows.getOrDefault(key, Map.of());
            return parts.join(parts.list().stream().map(row::get).toList());
        }
    }

    @Override
    public V get(K key) {
        return stateOf(Optional.of(key)).result();
    }

    @Override
    public Snapshot<K, V> snapshot() {
        return select().snapshot();
    }

    @Override
    public Selection<K, V> select() {
        return new Scan(Criteria.all(keys, buckets));
    }

    private final class Scan implements Selection<K, V> {
        private final Criteria<K> criteria;

        Scan(Criteria<K> criteria) {
            this.criteria = criteria;
        }

        @Override
        public Selection<K, V> where(String keyColumn, Object value) {
            return new Scan(criteria.where(keyColumn, value));
        }

        @Override
        public Selection<K, V> between(Instant from, Instant to) {
            return new Scan(criteria.between(from, to));
        }

        @Override
        @SuppressWarnings("unchecked")
        public Snapshot<K, V> snapshot() {
            Map<K, ResultState<V>> states = new LinkedHashMap<>();
            synchronized (data) {
                data.rows.keySet().stream()
                        .flatMap(Optional::stream)
                        .map(key -> (K) key)
                        .filter(criteria::matches)
                        .sorted(Comparator.comparing(
                                key -> key instanceof Bucket<?> bucket ? bucket.start() : Instant.MIN))
                        .forEach(key -> states.put(key, stateOf(Optional.of(key))));
            }
            return Snapshot.ofStates(
                    states.entrySet(), criteria.selectsAll() ? stateOf(Optional.empty()) : parts.empty(), buckets);
        }

        @Override
        public V total() {
            return snapshot().total();
        }

        @Override
        public NavigableMap<Instant, V> series() {
            int bucket = criteria.bucketColumn();
            return Collections.unmodifiableNavigableMap(new TreeMap<>(snapshot()
                    .rollUp(key -> (Instant) keys.toColumns(key).get(bucket))
                    .asMap()));
        }

        @Override
        public void forEach(BiConsumer<K, V> row) {
            snapshot().asMap().forEach(row);
        }

        @Override
        public long delete() {
            criteria.requireCondition();
            synchronized (data) {
                Set<K> gone = snapshot().asMap().keySet();
                gone.forEach(key -> data.rows.remove(Optional.<Object>of(key)));
                return gone.size();
            }
        }

        @Override
        public <G extends Record> Snapshot<G, V> groupBy(Class<G> columns) {
            KeyCodec<G> group = KeyCodec.ofRecord(columns);
            List<Integer> own = criteria.columnsOf(group);
            return snapshot()
                    .rollUp(key -> group.fromColumns(
                            own.stream().map(keys.toColumns(key)::get).toList()));
        }
    }
}
