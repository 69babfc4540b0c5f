package dev.upsum.redis;

import static java.util.Objects.requireNonNull;

import dev.upsum.store.Criteria;
import dev.upsum.store.internal.KeyText;
import dev.upsum.store.internal.RowId;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A selection's conditions, on stored text. So a key that this instance cannot read, such as one of a newer enum, is simply passed over. */
final class KeyFilter {
    private final Criteria<?> criteria;
    private final int fields;
    private final List<Map.Entry<Integer, String>> texts = new ArrayList<>();
    private final List<Instant> buckets = new ArrayList<>();

    KeyFilter(Criteria<?> criteria, int fields) {
        this.criteria = criteria;
        this.fields = fields;
        for (Criteria.Condition wanted : criteria.conditions()) {
            if (wanted.column() < fields) {
                texts.add(Map.entry(wanted.column(), KeyText.textOf(wanted.value())));
            } else {
                buckets.add((Instant) requireNonNull(wanted.value()));
            }
        }
    }

    double earliestSecond() {
        return secondOf(criteria.range().map(Criteria.Range::from).orElse(Instant.MIN));
    }

    double latestSecond() {
        return secondOf(criteria.range().map(Criteria.Range::to).orElse(Instant.MAX));
    }

    private double secondOf(Instant edge) {
        return (double) (buckets.isEmpty() ? edge : buckets.get(0)).getEpochSecond();
    }

    boolean takes(Instant bucket) {
        return buckets.stream().allMatch(bucket::equals)
                && criteria.range().map(range -> range.contains(bucket)).orElse(true);
    }

    boolean takes(String key) {
        if (key.equals(RowId.OVERFLOW.text())) {
            return criteria.selectsAll();
        }
        List<String> own = texts.isEmpty() ? List.of() : KeyText.split(key);
        return texts.stream()
                .allMatch(wanted ->
                        wanted.getKey() < own.size() && own.get(wanted.getKey()).equals(wanted.getValue()));
    }

    /** If every field has a condition, no other key can meet them. Otherwise null. */
    @Nullable
    String onlyKey() {
        Map<Integer, String> byField = new TreeMap<>();
        texts.forEach(wanted -> byField.put(wanted.getKey(), wanted.getValue()));
        return byField.size() == fields ? String.join(KeyText.SEPARATOR, byField.values()) : null;
    }
}
