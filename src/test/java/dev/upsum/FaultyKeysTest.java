package dev.upsum;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.upsum.internal.ingest.LaneWatch.Seen;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys whose {@code hashCode} or {@code equals} throw, or do not mean what their user thinks. */
class FaultyKeysTest {
    private static final class Key {
        final int hash;
        boolean hashThrows;
        boolean equalsThrows;
        boolean asError;

        Key(int hash) {
            this.hash = hash;
        }

        @Override
        public int hashCode() {
            if (hashThrows) {
                throw new UnsupportedOperationException("hashCode");
            }
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            if (equalsThrows && asError) {
                throw new AssertionError("equals");
            }
            if (equalsThrows) {
                throw new UnsupportedOperationException("equals");
            }
            return this == other;
        }
    }

    @ParameterizedTest
    @CsvSource({"hashCode, 3", "equals, 1", "equals, 9"})
    void aBatchOrMergeWithAKeyThatThrowsRecordsNothing(String method, int sharedHash) {
        Key held = new Key(9);
        Key faulty = new Key(sharedHash);
        Key[] keys = Stream.concat(IntStream.rangeClosed(10, 200).mapToObj(Key::new), Stream.of(new Key(1), faulty))
                .toArray(Key[]::new);
        double[] values = new double[keys.length];
        Aggregator<Key> plain =
                Aggregator.builder().exactQuantiles(keys.length + 1).build();
        TimeSeriesAggregator<Key> series =
                Aggregator.builder().clock(new SettableClock()).buildTimeSeries(TimeBuckets.of(Duration.ofDays(1)));
        Aggregator<Key> other = Aggregator.builder().exactQuantiles(keys.length).build();
        other.offerAll(keys, values, 0, keys.length);
        Snapshot<Key, Summary> partial = other.drain();
        plain.increment(held);
        series.increment(held);
        faulty.hashThrows = method.equals("hashCode");
        faulty.equalsThrows = method.equals("equals");

        assertThatThrownBy(() -> plain.offerAll(keys, values, 0, keys.length)).hasMessage(method);
        assertThatThrownBy(() -> series.offerAll(keys, values, 0, keys.length)).hasMessage(method);
        if (sharedHash != 1) { // a snapshot's keys have been compared with each other already
            assertThatThrownBy(() -> plain.merge(partial)).hasMessage(method);
        }

        assertThat(List.of(plain.size(), series.size())).containsOnly(1L);
        faulty.hashThrows = false;
        faulty.equalsThrows = false;
        plain.offerAll(keys, values, 0, keys.length);
        assertThat(plain.snapshot().total().count()).isEqualTo(keys.length + 1);
    }

    @Test
    void norDoesABatchWhoseKeyThrowsOnMeetingAStringOfTheSameBatch() {
        Key faulty = new Key("a".hashCode());
        faulty.equalsThrows = true;
        Aggregator<Object> mixed = Aggregator.builder().build();

        assertThatThrownBy(() -> mixed.offerAll(new Object[] {"a", "b", faulty}, new double[3], 0, 3))
                .hasMessage("equals");

        assertThat(mixed.size()).isZero();
    }

    @Test
    void aBatchNeverAsksTheKeyOfASkippedValue() {
        // The table grows large enough on the way to be read ahead.
        Key[] keys = IntStream.range(0, 200_000).mapToObj(Key::new).toArray(Key[]::new);
        double[] values = new double[keys.length];
        keys[keys.length - 1].hashThrows = true;
        values[keys.length - 1] = Double.NaN;
        Aggregator<Key> skipping = Aggregator.builder().skipNonFinite().build();

        skipping.offerAll(keys, values, 0, keys.length);

        assertThat(skipping.size()).isEqualTo(keys.length - 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anEqualsThatThrowsIsHarmlessWhileNoOtherKeyHasItsHashCode(boolean asError) {
        // So many that some share the part of the hash that the index keeps.
        Key[] keys = new SplittableRandom(1)
                .ints()
                .distinct()
                .limit(600_000)
                .mapToObj(Key::new)
                .toArray(Key[]::new);
        for (Key key : keys) {
            key.equalsThrows = true;
            key.asError = asError;
        }
        Aggregator<Key> plain = Way.DIRECT.on(Aggregator.builder()).build();

        plain.offerAll(keys, new double[keys.length], 0, keys.length);

        assertThat(plain.size()).isEqualTo(keys.length);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aHotKeyMakesNoBatchThrowThatPassedItsLookups(boolean asError) {
        Aggregator<Key> busy = Way.SHARED.on(Aggregator.builder()).build();
        Key faulty = new Key(1);
        Key hot = new Key(1);
        busy.increment(faulty);
        for (int i = 0; i < 1_000 && !Inside.watch(busy).look().contains(Seen.BYPASS); i++) {
            busy.increment(hot);
        }
        assertThat(Inside.watch(busy).look()).contains(Seen.BYPASS);
        faulty.equalsThrows = true;
        faulty.asError = asError;

        busy.offerAll(new Key[] {new Key(2), faulty}, new double[2], 0, 2);

        assertThat(busy.get(faulty).count()).isEqualTo(2);
    }

    /** Equal to a key of the same number, but first runs a step. */
    private record Slow(int number, Runnable inEquals) {
        @Override
        public int hashCode() {
            return number;
        }

        @Override
        public boolean equals(Object other) {
            inEquals.run();
            return other instanceof Slow that && number == that.number;
        }
    }

    @ParameterizedTest
    @CsvSource({"offer, 2", "remove, 0"})
    void anEqualsThatBlocksHoldsUpNoOtherKey(String call, long countAfter) {
        Aggregator<Slow> aggregator = Aggregator.builder().quantiles(0.01).build();
        aggregator.increment(new Slow(0, () -> {}));
        AtomicBoolean first = new AtomicBoolean(true);
        Slow blocking = new Slow(0, () -> {
            if (first.getAndSet(false)) {
                CompletableFuture.runAsync(() -> IntStream.rangeClosed(1, 1_000)
                                .forEach(i -> aggregator.increment(new Slow(i, () -> {}))))
                        .orTimeout(20, TimeUnit.SECONDS)
                        .join();
            }
        });

        if (call.equals("offer")) {
            aggregator.increment(blocking);
        } else {
            assertThat(aggregator.remove(blocking).count()).isEqualTo(1);
        }

        assertThat(aggregator.snapshot().total().count()).isEqualTo(1_000 + countAfter);
    }

    /** Public, for a class loader that lacks {@link Absent}. */
    public record WithOptionalDependency(String name) {
        public Absent convert() {
            return new Absent();
        }
    }

    private static final class Absent {}

    @Test
    void aRecordThatNamesAnAbsentClassIsAnOrdinaryKey() throws Exception {
        URL tests = FaultyKeysTest.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {tests}, ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                if (name.equals(Absent.class.getName())) {
                    throw new ClassNotFoundException(name);
                }
                return super.findClass(name);
            }
        }) {
            Object key = loader.loadClass(WithOptionalDependency.class.getName())
                    .getConstructor(String.class)
                    .newInstance("a");
            Aggregator<Object> plain = Aggregator.builder().build();

            plain.increment(key);

            assertThat(plain.get(key).count()).isEqualTo(1);
        }
    }

    @SuppressWarnings("ArrayRecordComponent")
    private record Digest(byte[] bytes) {}

    private record Document(String owner, Digest digest) {}

    @SuppressWarnings("ArrayRecordComponent")
    private record ComparedByContent(byte[] bytes) {
        @Override
        public boolean equals(Object other) {
            return other instanceof ComparedByContent that && Arrays.equals(bytes, that.bytes);
        }

        @Override
        public int hashCode() {
            return Arrays.hashCode(bytes);
        }
    }

    @Test
    void equalArraysStayApartWithOneWarningAnAggregator() {
        for (Supplier<Object> key :
                List.<Supplier<Object>>of(() -> new byte[] {1}, () -> new Document("a", new Digest(new byte[] {1})))) {
            Aggregator<Object> plain = Aggregator.builder().build();
            TimeSeriesAggregator<Object> series =
                    Aggregator.builder().buildTimeSeries(TimeBuckets.of(Duration.ofDays(1)));
            CustomAggregator<Object, CharSequence, String> custom =
                    Aggregator.builder().buildCustom(Aggregates.joining("", 9));
            try (LoggedWarnings warnings = new LoggedWarnings()) {
                for (int i = 0; i < 6; i++) {
                    plain.increment(key.get());
                    series.increment(key.get());
                    custom.offer(key.get(), "x");
                    if (i == 2) {
                        assertThat(List.of(plain, series, custom))
                                .allMatch(aggregator -> aggregator.drain().size() == 3);
                    }
                }

                assertThat(warnings.messages()).hasSize(3).allMatch(message -> message.contains("ByteBuffer.wrap"));
            }
        }
    }

    @Test
    void keysThatCompareByContentGetNoWarning() {
        Aggregator<Object> plain = Aggregator.builder().build();
        try (LoggedWarnings warnings = new LoggedWarnings()) {
            for (int i = 0; i < 2; i++) {
                List.of("a", ByteBuffer.wrap(new byte[1]), new ComparedByContent(new byte[1]))
                        .forEach(plain::increment);
            }

            assertThat(plain.size()).isEqualTo(3);
            assertThat(warnings.messages()).isEmpty();
        }
    }
}
