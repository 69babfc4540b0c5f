import dev.upsum.Aggregator;
import dev.upsum.Drainable;
import dev.upsum.LongAggregator;
import dev.upsum.Summary;

/** Compiled against the baseline and run against the working tree, for what class files name and signatures do not. */
public final class Program {
    private Program() {}

    public static void main(String[] arguments) {
        Aggregator<String> names = Aggregator.builder().build();
        LongAggregator numbers = Aggregator.builder().buildForLongKeys();
        names.offer("a", 5);
        // The inferred type, which may be a hidden one, goes into the stack map.
        var either = arguments.length == 0 ? names : numbers;
        if (names.size() != 1 || names.stats().keys() != 1 || sum(either) != 5) {
            throw new AssertionError("expected one event of 5");
        }
    }

    private static long sum(Drainable<?, Summary> aggregator) {
        return aggregator.drain().total().sumAsLong();
    }
}
