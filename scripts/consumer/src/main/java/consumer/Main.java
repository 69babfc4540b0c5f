package consumer;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.KeyCodec;
import dev.upsum.Snapshot;
import dev.upsum.SnapshotCodec;
import dev.upsum.Summary;

/** Reaches every library behind Upsum, so that a class missing from the published dependencies shows here. */
public final class Main {
    /** The forms of a HyperLogLog sketch, each with its type code and a number of ids that leads to it. */
    private enum Form {
        EMPTY(1, 0),
        EXPLICIT(2, 100),
        SPARSE(3, 400),
        FULL(4, 100_000);

        final int typeCode;
        final int ids;

        Form(int typeCode, int ids) {
            this.typeCode = typeCode;
            this.ids = ids;
        }
    }

    private Main() {}

    public static void main(String[] args) {
        Aggregator<String> visits =
                Aggregator.builder().distinct(Distinct.textIds()).quantiles().build();
        for (Form form : Form.values()) {
            for (int id = 1; id <= form.ids; id++) {
                visits.offerWithId(form.name(), id, "visitor-" + id);
            }
        }

        SnapshotCodec<String, Summary> codec = SnapshotCodec.of(KeyCodec.strings());
        Snapshot<String, Summary> stored = codec.fromBytes(codec.toBytes(visits.drain()));
        visits.merge(stored);

        for (Form form : Form.values()) {
            Summary summary = visits.get(form.name());
            expect(form + " count", summary.count(), form.ids, 0);
            expect(form + " type code", summary.hllBytes()[0] & 0x0f, form.typeCode, 0);
            expect(form + " distinct ids", summary.distinctCount(), form.ids, 0.1);
            System.out.printf("%-8s %,7d ids, counted as %,7d%n", form, form.ids, summary.distinctCount());
        }
        expect("median", visits.get(Form.FULL.name()).quantile(0.5), Form.FULL.ids / 2.0, 0.01);
    }

    private static void expect(String what, double actual, double expected, double relativeError) {
        if (!(Math.abs(actual - expected) <= relativeError * expected)) {
            throw new AssertionError(what + " should be " + expected + ", but was " + actual);
        }
    }
}
