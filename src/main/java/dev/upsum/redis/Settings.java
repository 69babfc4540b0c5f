package dev.upsum.redis;

import dev.upsum.store.internal.Percent;
import dev.upsum.store.internal.StoreLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Checks the server and the stored settings, and records those that are new. */
final class Settings {
    /** The field that says which expiry the buckets have. It is absent if they have none. */
    static final String EXPIRY = "expiry";

    private static final String RANKING = "ranking ";

    // Managed servers forbid CONFIG, but not INFO. In a script it reaches the node that has the keys.
    private static final String CHECK = """
            local policy = string.match(redis.call('INFO', 'memory'), 'maxmemory_policy:(%S+)') or 'unknown'
            local expires = ARGV[1] == 'true' or redis.call('HEXISTS', KEYS[1], ARGV[2]) == 1
            if policy ~= 'noeviction' and (expires or string.sub(policy, 1, 9) ~= 'volatile-') then
              return {policy}
            end
            local absent = {}
            for i = 3, #ARGV, 2 do
              local stored = redis.call('HGET', KEYS[1], ARGV[i])
              if not stored then
                table.insert(absent, i)
              elseif stored ~= ARGV[i + 1] then
                return {ARGV[i], stored}
              end
            end
            for _, i in ipairs(absent) do
              redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
            end
            return {}
            """;

    private final Keyspace keyspace;
    private final StoreLayout<?, ?> layout;
    private final List<String> arguments = new ArrayList<>();
    private volatile boolean passed;

    Settings(Keyspace keyspace, StoreLayout<?, ?> layout, Set<String> rankings, boolean expires) {
        this.keyspace = keyspace;
        this.layout = layout;
        arguments.addAll(List.of(Boolean.toString(expires), EXPIRY));
        layout.settings().forEach((name, value) -> arguments.addAll(List.of(name, value)));
        rankings.forEach(name -> arguments.addAll(List.of(RANKING + Percent.escape(name, ""), "")));
    }

    void checkOnce() {
        if (!passed) {
            check();
        }
    }

    void check() {
        List<String> refusal = keyspace.run(CHECK, List.of(keyspace.settings()), arguments);
        if (refusal.size() == 1) {
            throw new IllegalStateException("the server has the maxmemory-policy " + refusal.get(0)
                    + ", and so may drop the totals of " + keyspace + " without a word; set it to noeviction");
        } else if (!refusal.isEmpty()) {
            throw layout.mismatch(refusal.get(0), refusal.get(1));
        }
        passed = true;
    }

    /** Those of every instance, past and present. */
    List<String> storedRankings() {
        return keyspace.call(redis -> redis.hkeys(keyspace.settings())).stream()
                .filter(name -> name.startsWith(RANKING))
                .map(name -> Percent.unescape(name.substring(RANKING.length())))
                .toList();
    }
}
