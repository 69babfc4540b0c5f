package dev.upsum.flink;

import dev.upsum.Aggregate;
import dev.upsum.StateCodec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Function;
import java.util.zip.CRC32C;

/** A state is the custom aggregate's own. It is stored as the codec's bytes, then their CRC-32C, big-endian. */
@SuppressWarnings("unchecked") // Every state passed in came from this aggregate or its codec.
final class CustomRules<T, V, S, R> implements StateRules<T, R> {
    private final Aggregate<V, S, R> aggregate;
    private final StateCodec<S> codec;
    private final Function<? super T, ? extends V> valueOf;

    CustomRules(Aggregate<V, S, R> aggregate, Function<? super T, ? extends V> valueOf) {
        this.aggregate = aggregate;
        this.codec = aggregate
                .codec()
                .orElseThrow(() -> new IllegalArgumentException("Flink must store the state of "
                        + aggregate.getClass().getName() + ", which has no codec; override Aggregate.codec()"));
        this.valueOf = valueOf;
    }

    @Override
    public StateSignature signature() {
        return StateSignature.ofCodec(codec.name());
    }

    @Override
    public Object create() {
        return aggregate.create();
    }

    @Override
    public Object add(Object state, T event) {
        return aggregate.add((S) state, valueOf.apply(event));
    }

    @Override
    public Object combine(Object into, Object from) {
        return aggregate.combine((S) into, (S) from);
    }

    @Override
    public R finish(Object state) {
        return aggregate.finish((S) state);
    }

    @Override
    public byte[] toBytes(Object state) {
        byte[] body = codec.toBytes((S) state);
        return ByteBuffer.allocate(body.length + Integer.BYTES)
                .put(body)
                .putInt(checksum(body, body.length))
                .array();
    }

    @Override
    public Object fromBytes(byte[] bytes) {
        int length = bytes.length - Integer.BYTES;
        if (length < 0 || ByteBuffer.wrap(bytes).getInt(length) != checksum(bytes, length)) {
            throw new IllegalArgumentException("a stored state of \"" + codec.name()
                    + "\" is damaged: its checksum does not match; restore from an earlier checkpoint");
        }
        return codec.fromBytes(Arrays.copyOf(bytes, length));
    }

    private static int checksum(byte[] bytes, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, 0, length);
        return (int) crc.getValue();
    }
}
