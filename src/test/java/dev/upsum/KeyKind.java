package dev.upsum;

import java.util.Arrays;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Runs one test over {@link LongAggregator} and over {@link Aggregator} with good and bad hash codes. */
enum KeyKind {
    LONGS,
    STRINGS,
    /** Many keys share each hash code, and they cannot be sorted. */
    COLLIDING;

    record Colliding(int number) {
        @Override
        public int hashCode() {
            return number % 3 == 0 ? number % 4 : number / 5;
        }
    }

    interface BatchOffer {
        void offerAll(Object[] keys, double[] values, int from, int to);
    }

    /** The methods that both aggregators have. */
    record Subject(
            Recorder<Object> recorder,
            Drainable<Object, Summary> drainable,
            BatchOffer batches,
            Function<Object, Summary> reader,
            Function<Object, Summary> remover,
            LongSupplier sizer,
            Supplier<AggregatorStats> statsReader) {
        Summary get(Object key) {
            return reader.apply(key);
        }

        Summary remove(Object key) {
            return remover.apply(key);
        }

        long size() {
            return sizer.getAsLong();
        }

        AggregatorStats stats() {
            return statsReader.get();
        }
    }

    /** Different numbers give different keys. */
    Object key(int number) {
        return switch (this) {
            case LONGS -> Long.valueOf(Long.rotateRight(number, 2));
            case STRINGS -> "key " + number;
            case COLLIDING -> new Colliding(number);
        };
    }

    @SuppressWarnings("unchecked") // Only keys of this kind go in.
    Subject build(AggregatorBuilder builder) {
        if (this != LONGS) {
            Aggregator<Object> objects = builder.build();
            return new Subject(
                    objects, objects, objects::offerAll, objects::get, objects::remove, objects::size, objects::stats);
        }
        LongAggregator longs = builder.buildForLongKeys();
        return new Subject(
                new Unboxing(longs),
                (Drainable<Object, Summary>) (Drainable<?, Summary>) longs,
                (keys, values, from, to) -> longs.offerAll(
                        Arrays.stream(keys).mapToLong(key -> (Long) key).toArray(), values, from, to),
                key -> longs.get((Long) key),
                key -> longs.remove((Long) key),
                longs::size,
                longs::stats);
    }

    private record Unboxing(LongAggregator longs) implements Recorder<Object> {
        @Override
        public void offer(Object key, long value) {
            longs.offer((Long) key, value);
        }

        @Override
        public void offer(Object key, double value) {
            longs.offer((Long) key, value);
        }

        @Override
        public void increment(Object key) {
            longs.increment((Long) key);
        }

        @Override
        public void offerWithId(Object key, double value, long id) {
            longs.offerWithId((Long) key, value, id);
        }

        @Override
        public void offerWithId(Object key, double value, CharSequence id) {
            longs.offerWithId((Long) key, value, id);
        }
    }
}
