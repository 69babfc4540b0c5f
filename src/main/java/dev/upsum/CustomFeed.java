package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.ingest.CustomIntake;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.table.TableSettings;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Feeds an aggregator of a user's aggregate. */
record CustomFeed<E>(
        CustomIntake<?, ?> intake,
        Function<? super E, ?> keyOf,
        Function<? super E, ?> valueOf,
        @Nullable Function<? super E, Instant> timeOf)
        implements View.Feed<E> {

    CustomFeed {
        Objects.requireNonNull(keyOf, "key");
        Objects.requireNonNull(valueOf, "value");
    }

    @Override
    public CustomFeed<E> withTime(Function<? super E, Instant> time) {
        if (intake.engine.options.buckets() == null) {
            throw new IllegalStateException("a view of a custom aggregator takes no event time; build the aggregator"
                    + " with buildTimeSeries(buckets, aggregate)");
        }
        return new CustomFeed<>(intake, keyOf, valueOf, time);
    }

    @Override
    public <T extends E> FanoutStep<T> before(FanoutStep<T> next) {
        return event -> {
            Object key = keyOf.apply(event);
            long unused = TableSettings.wordOf(key); // Refuses a null key, or one whose hashCode throws.
            Object value = Objects.requireNonNull(valueOf.apply(event), "a value must not be null");
            long millis = timeOf == null ? SummaryIntake.NOW : Boundaries.eventMillis(timeOf.apply(event));
            RuntimeException refusal = next.pass(event);
            try {
                intake.offer(key, value, millis);
                return refusal;
            } catch (RuntimeException e) {
                return FanoutStep.both(refusal, e);
            }
        };
    }
}
