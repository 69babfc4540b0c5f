package dev.upsum.store.internal;

import static java.util.stream.Collectors.joining;

import dev.upsum.AnyAggregator;
import dev.upsum.Drainable;
import dev.upsum.KeyCodec;
import dev.upsum.ResultPart;
import dev.upsum.ResultParts;
import dev.upsum.ResultState;
import dev.upsum.Snapshot;
import dev.upsum.SummaryParts;
import dev.upsum.TimeBuckets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What an aggregator needs of a store, and how its keys and rows are written there. Immutable. */
public final class StoreLayout<K, V> {
    private static final String FORMAT = "1";

    /** The events of one row in a batch. */
    public record Delta<V>(RowId id, ResultState<V> state) {}

    private final String store;
    private final KeyText<K> keys;
    private final ResultParts<V> parts;
    private final RowText<V> rows;
    private final Optional<String> bucketsLabel;
    private final Optional<TimeBuckets> buckets;

    /** Messages call the store by the words given. */
    public StoreLayout(String store, KeyCodec<K> keys, Drainable<K, V> aggregator) {
        Snapshot<K, V> sample =
                aggregator instanceof AnyAggregator<K, V> ours ? ours.emptySnapshot() : aggregator.snapshot();
        this.store = store;
        this.keys = new KeyText<>(keys);
        this.parts = ResultParts.of(sample);
        this.rows = new RowText<>(parts);
        this.bucketsLabel = SummaryParts.timeBuckets(sample);
        this.buckets = bucketsLabel.flatMap(SummaryParts::parseTimeBuckets);
    }

    public KeyText<K> keys() {
        return keys;
    }

    public ResultParts<V> parts() {
        return parts;
    }

    public RowText<V> rows() {
        return rows;
    }

    public Optional<TimeBuckets> buckets() {
        return buckets;
    }

    public ResultState<V> stateOf(String row) {
        return parts.join(rows.read(row));
    }

    /** What the store must record, and all its users agree on. Names and values are escaped. */
    public Map<String, String> settings() {
        Map<String, String> settings = new LinkedHashMap<>();
        settings.put("format", FORMAT);
        settings.put(
                "keys",
                keys.codec().columns().stream()
                        .map(column -> column.name() + " " + (column.isBucket() ? "BUCKET" : column.type()))
                        .collect(joining(", ")));
        bucketsLabel.ifPresent(label -> settings.put("buckets", label));
        for (ResultPart part : parts.list()) {
            settings.put(
                    part.measure()
                            .map(name -> "measure " + Percent.escape(name, ""))
                            .orElse("result"),
                    part.kind());
        }
        settings.replaceAll((name, value) -> Percent.escape(value, ""));
        return settings;
    }

    public IllegalArgumentException mismatch(String setting, String stored) {
        return new IllegalArgumentException(store + " has [" + stored + "] as its " + setting
                + ", but this instance has [" + settings().get(setting) + "]; "
                + (setting.equals("format") ? "upgrade Upsum" : "use another name for it"));
    }

    public void requireSettingsOf(Snapshot<K, V> snapshot) {
        try {
            parts.requireAll(ResultParts.of(snapshot));
            buckets.ifPresent(own -> SummaryParts.requireTimeBuckets(snapshot, own));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(store + " has other settings: " + e.getMessage(), e);
        }
    }

    /** For adding the states of a snapshot that has passed {@link #requireSettingsOf}. It may have fewer measures than the store. */
    public RowText<V> rowsOf(Snapshot<K, V> snapshot) {
        return new RowText<>(ResultParts.of(snapshot));
    }

    /** A new list, with the overflow. */
    public List<Delta<V>> deltasOf(Snapshot<K, V> snapshot) {
        List<Delta<V>> deltas = new ArrayList<>(snapshot.size() + 1);
        snapshot.states().forEach((key, state) -> deltas.add(new Delta<>(keys.idOf(key), state)));
        if (snapshot.hasOverflow()) {
            deltas.add(new Delta<>(RowId.OVERFLOW, snapshot.overflowState()));
        }
        return deltas;
    }
}
