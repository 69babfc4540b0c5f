package dev.upsum;

import dev.upsum.internal.engine.Boundaries;
import dev.upsum.internal.ingest.SummaryIntake;
import dev.upsum.internal.table.TableSettings;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Feeds an aggregator of summaries. Of the two forms of key and of value, one is set; of the id, at most one. */
record SummaryFeed<E>(
        SummaryIntake intake,
        @Nullable Function<? super E, ?> objectKey,
        @Nullable ToLongFunction<? super E> longKey,
        @Nullable ToDoubleFunction<? super E> doubleValue,
        @Nullable ToLongFunction<? super E> longValue,
        @Nullable ToLongFunction<? super E> longId,
        @Nullable Function<? super E, ? extends @Nullable CharSequence> textId,
        @Nullable Function<? super E, Instant> time)
        implements View.Feed<E> {

    static <E> SummaryFeed<E> byObject(SummaryIntake intake, Function<? super E, ?> key) {
        return new SummaryFeed<E>(intake, Objects.requireNonNull(key, "key"), null, null, null, null, null, null);
    }

    static <E> SummaryFeed<E> byLong(SummaryIntake intake, ToLongFunction<? super E> key) {
        return new SummaryFeed<E>(intake, null, Objects.requireNonNull(key, "key"), null, null, null, null, null);
    }

    SummaryFeed<E> withDoubles(ToDoubleFunction<? super E> value) {
        Objects.requireNonNull(value, "value");
        return new SummaryFeed<E>(intake, objectKey, longKey, value, null, longId, textId, time);
    }

    SummaryFeed<E> withLongs(ToLongFunction<? super E> value) {
        Objects.requireNonNull(value, "value");
        return new SummaryFeed<E>(intake, objectKey, longKey, null, value, longId, textId, time);
    }

    SummaryFeed<E> withLongId(ToLongFunction<? super E> id) {
        long unused = intake.rules.hashOf(0); // Throws unless such ids are counted.
        return new SummaryFeed<E>(intake, objectKey, longKey, doubleValue, longValue, id, null, time);
    }

    SummaryFeed<E> withTextId(Function<? super E, ? extends @Nullable CharSequence> id) {
        long unused = intake.rules.hashOf(""); // Throws unless such ids are counted.
        return new SummaryFeed<E>(intake, objectKey, longKey, doubleValue, longValue, null, id, time);
    }

    @Override
    public SummaryFeed<E> withTime(Function<? super E, Instant> eventTime) {
        if (!intake.isTimed()) {
            throw new IllegalStateException(
                    "this view's aggregator has no time buckets, so it takes no event time; use buildTimeSeries");
        }
        return new SummaryFeed<E>(intake, objectKey, longKey, doubleValue, longValue, longId, textId, eventTime);
    }

    @Override
    public <T extends E> FanoutStep<T> before(FanoutStep<T> next) {
        return longId == null && textId == null && time == null
                ? event -> passValue(event, next)
                : event -> passWithDetails(event, next);
    }

    /** The common case, which is small enough to inline . */
    private <T extends E> @Nullable RuntimeException passValue(T event, FanoutStep<T> next) {
        Object key = keyOf(event);
        long word = wordOf(event, key);
        long whole = longValue == null ? 0 : longValue.applyAsLong(event);
        double value = doubleValue == null ? 0 : checked(doubleValue.applyAsDouble(event));
        RuntimeException refusal = next.pass(event);
        try {
            if (longValue != null) {
                intake.offer(word, key, whole, false, 0, SummaryIntake.NOW, 0);
            } else {
                intake.offer(word, key, value, false, 0, SummaryIntake.NOW, 0);
            }
            return refusal;
        } catch (RuntimeException e) {
            return FanoutStep.both(refusal, e);
        }
    }

    private <T extends E> @Nullable RuntimeException passWithDetails(T event, FanoutStep<T> next) {
        Object key = keyOf(event);
        long word = wordOf(event, key);
        long whole = longValue == null ? 0 : longValue.applyAsLong(event);
        double value = doubleValue == null ? 0 : checked(doubleValue.applyAsDouble(event));

        CharSequence text = textId == null ? null : textId.apply(event);
        boolean hasId = longId != null || text != null;
        long idHash = longId != null
                ? intake.rules.hashOf(longId.applyAsLong(event))
                : text != null ? intake.rules.hashOf(text) : 0;

        Instant at = time == null ? null : Objects.requireNonNull(time.apply(event), "an event time must not be null");
        long millis = at == null ? SummaryIntake.NOW : Boundaries.eventMillis(at);
        int nanos = at == null ? 0 : at.get(ChronoField.NANO_OF_SECOND) % 1_000_000;

        RuntimeException refusal = next.pass(event);
        try {
            if (longValue != null) {
                intake.offer(word, key, whole, hasId, idHash, millis, nanos);
            } else {
                intake.offer(word, key, value, hasId, idHash, millis, nanos);
            }
            return refusal;
        } catch (RuntimeException e) {
            return FanoutStep.both(refusal, e);
        }
    }

    private @Nullable Object keyOf(E event) {
        return objectKey == null ? null : objectKey.apply(event);
    }

    private long wordOf(E event, @Nullable Object key) {
        return longKey != null
                ? longKey.applyAsLong(event)
                : TableSettings.wordOf(Objects.requireNonNull(key, "a key must not be null"));
    }

    private double checked(double value) {
        boolean unused = intake.rules.accepts(value); // A value to skip is counted when it is offered.
        return value;
    }
}
