package job;

import dev.upsum.Aggregator;
import dev.upsum.Distinct;
import dev.upsum.Summary;
import dev.upsum.flink.FlinkAggregate;
import dev.upsum.flink.PartialState;
import java.io.IOException;
import org.apache.flink.api.common.serialization.SerializerConfigImpl;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.InstantiationUtil;

/** Does what Flink does to Upsum's classes by reflection: ships them to a task, and restores them from a savepoint. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        FlinkAggregate<Long, Summary> visits = InstantiationUtil.clone(FlinkAggregate.<Long>summarizing(
                Aggregator.builder().distinct(Distinct.longIds()), id -> id, id -> id));
        PartialState state = visits.createAccumulator();
        for (long id = 1; id <= 100; id++) {
            state = visits.add(id, state);
        }

        Summary summary = restored(visits.resultType(), visits.getResult(restored(visits.accumulatorType(), state)));
        if (summary.sum() != 5_050 || summary.distinctCount() != 100) {
            throw new AssertionError("should be the numbers from 1 to 100, but was " + summary);
        }
    }

    private static <T> T restored(TypeInformation<T> type, T value) throws IOException, ClassNotFoundException {
        TypeSerializer<T> serializer = InstantiationUtil.clone(type.createSerializer(new SerializerConfigImpl()));
        DataOutputSerializer out = new DataOutputSerializer(64);
        TypeSerializerSnapshot.writeVersionedSnapshot(out, serializer.snapshotConfiguration());
        serializer.serialize(value, out);

        DataInputDeserializer in = new DataInputDeserializer(out.getCopyOfBuffer());
        return TypeSerializerSnapshot.<T>readVersionedSnapshot(in, Main.class.getClassLoader())
                .restoreSerializer()
                .deserialize(in);
    }
}
