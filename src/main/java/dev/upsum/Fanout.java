package dev.upsum;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Feeds each event to several {@link View}s. Immutable, and as thread-safe as the functions that it was given. It
 * allocates nothing of its own for an event. A reader may see an event in one view before it is in the next.
 *
 * @param <E> the event
 */
public final class Fanout<E> implements Consumer<E> {
    private final FanoutStep<E> first;

    private Fanout(FanoutStep<E> first) {
        this.first = first;
    }

    /** Starts building a fan-out. */
    public static <E> Builder<E> builder() {
        return new Builder<>();
    }

    /**
     * Runs every view's functions and checks their results, then calls the detail logs, then records the event in each
     * view. If a function, a check or a log throws, no view gets the event.
     *
     * <p>An aggregator may still refuse a valid event: at {@link WhenFull#REJECT}, at the limit of {@link
     * AggregatorBuilder#exactQuantiles}, or when its {@link Aggregate} throws, as {@link Aggregates#allOf} does for an event that
     * a measure refuses, or when its {@link Journal} is closed or has no room. Then all other views get the event, and
     * this throws the first refusal with any others suppressed. Offering that event again would count it twice there.
     *
     * @throws NullPointerException if the event, a key, a time or a custom aggregate's value is null
     * @throws IllegalArgumentException if a value, an id or a time is one that its aggregator does not take
     */
    @Override
    public void accept(E event) {
        RuntimeException refusal = first.pass(Objects.requireNonNull(event, "an event must not be null"));
        if (refusal != null) {
            throw refusal;
        }
    }

    /**
     * Collects the views of a fan-out. Not thread-safe.
     *
     * @param <E> the event
     */
    public static final class Builder<E> {
        /** Each view takes a few frames of the caller's stack. */
        private static final int MAX_VIEWS = 256;

        private final List<View<? super E>> views = new ArrayList<>();
        private final List<Consumer<? super E>> logs = new ArrayList<>();

        private Builder() {}

        /**
         * Adds a view. Views record an event in the order in which they were added.
         *
         * @throws IllegalStateException past 256 views
         */
        public Builder<E> view(View<? super E> view) {
            if (views.size() == MAX_VIEWS) {
                throw new IllegalStateException("a fan-out takes at most " + MAX_VIEWS
                        + " views, and this is one more; put what tells them apart into the key of one view");
            }
            views.add(Objects.requireNonNull(view, "view"));
            return this;
        }

        /** Adds a detail log, which gets every valid event, whatever the filters say, before any view does. */
        public Builder<E> also(Consumer<? super E> log) {
            logs.add(Objects.requireNonNull(log, "log"));
            return this;
        }

        /**
         * Builds the fan-out, which later changes to this builder do not affect.
         *
         * @throws IllegalStateException if there is neither a view nor a log
         */
        public Fanout<E> build() {
            if (views.isEmpty() && logs.isEmpty()) {
                throw new IllegalStateException(
                        "a fan-out with no view would drop every event; add one with view(...)");
            }
            Consumer<E> allLogs = event -> {};
            for (Consumer<? super E> log : logs) {
                allLogs = allLogs.andThen(log);
            }
            FanoutStep<E> chain = endingIn(allLogs);
            for (View<? super E> view : views) {
                chain = view.before(chain);
            }
            return new Fanout<>(chain);
        }

        private static <E> FanoutStep<E> endingIn(Consumer<E> log) {
            return event -> {
                log.accept(event);
                return null;
            };
        }
    }
}
