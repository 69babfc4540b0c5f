package dev.upsum.flink;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.flink.api.common.typeinfo.Types;

/** A user's aggregate, not serializable, whose result shows exactly which events it was given. */
final class SortedValues implements Aggregate<Long, List<Long>, String> {
    static FlinkAggregate<Event, String> ofEvents() {
        return FlinkAggregate.of(SortedValues::new, Event::value, Types.STRING);
    }

    @Override
    public List<Long> create() {
        return new ArrayList<>();
    }

    @Override
    public List<Long> add(List<Long> state, Long value) {
        state.add(value);
        return state;
    }

    @Override
    public List<Long> combine(List<Long> into, List<Long> from) {
        into.addAll(from);
        return into;
    }

    @Override
    public String finish(List<Long> state) {
        return state.stream().sorted().map(String::valueOf).collect(Collectors.joining(" "));
    }

    @Override
    public Optional<StateCodec<List<Long>>> codec() {
        return Optional.of(
                StateCodec.of("sorted-values/1", state -> finish(state).getBytes(US_ASCII), SortedValues::parse));
    }

    private static List<Long> parse(byte[] bytes) {
        return Arrays.stream(new String(bytes, US_ASCII).split(" "))
                .filter(word -> !word.isEmpty())
                .map(Long::valueOf)
                .collect(Collectors.toCollection(ArrayList::new));
    }
}
