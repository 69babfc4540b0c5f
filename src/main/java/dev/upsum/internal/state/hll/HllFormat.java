package dev.upsum.internal.state.hll;

import static dev.upsum.internal.io.ByteInput.damaged;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import net.agkn.hll.HLLType;
import net.agkn.hll.serialization.IWordDeserializer;
import net.agkn.hll.serialization.IWordSerializer;
import net.agkn.hll.serialization.SerializationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The storage format of PostgreSQL's {@code hll} extension. java-hll packs the words; the choice between SPARSE and
 * FULL and the checks are here, because java-hll chooses differently and accepts damaged input.
 */
final class HllFormat {
    private static final int HEADER_BYTES = 3;
    private static final int AUTOMATIC_CUTOFF = 63;

    // The first byte: version 1, then the type.
    private static final byte EMPTY = 0x11;
    private static final byte EXPLICIT = 0x12;
    private static final byte SPARSE = 0x13;
    private static final byte FULL = 0x14;

    private final HllSettings settings;
    private final HllRegisters registers;
    private final int regwidth;
    private final int valueMask;
    private final int entryBits;
    private final byte parameters;
    private final byte cutoff;

    HllFormat(HllSettings settings, HllRegisters registers) {
        this.settings = settings;
        this.registers = registers;
        regwidth = settings.regwidth();
        valueMask = (1 << regwidth) - 1;
        entryBits = settings.log2m() + regwidth;
        parameters = SerializationUtil.packParametersByte(regwidth, settings.log2m());
        int threshold = settings.expthresh() == HllSettings.AUTOMATIC
                ? AUTOMATIC_CUTOFF
                : Integer.SIZE - Integer.numberOfLeadingZeros(settings.expthresh());
        cutoff = SerializationUtil.packCutoffByte(threshold, settings.sparse());
    }

    byte[] encode(@Nullable Object sketch) {
        if (sketch == null) {
            return withHeader(EMPTY, new byte[HEADER_BYTES]);
        }
        if (sketch instanceof long[] hashes) {
            int size = ExplicitHashes.size(hashes);
            byte[] bytes = new byte[HEADER_BYTES + size * Long.BYTES];
            body(bytes).asLongBuffer().put(hashes, 1, size);
            return withHeader(EXPLICIT, bytes);
        }
        int[] entries = registers.entries(sketch);
        boolean sparse = settings.sparse() && entries.length * entryBits < settings.registerBits();
        return sparse ? encodeSparse(entries) : encodeFull(entries);
    }

    private byte[] encodeSparse(int[] entries) {
        IWordSerializer words = SerializationUtil.VERSION_ONE.getSerializer(HLLType.SPARSE, entryBits, entries.length);
        for (int entry : entries) {
            words.writeWord(entry);
        }
        return withHeader(SPARSE, words.getBytes());
    }

    private byte[] encodeFull(int[] entries) {
        int count = 1 << settings.log2m();
        IWordSerializer words = SerializationUtil.VERSION_ONE.getSerializer(HLLType.FULL, regwidth, count);
        int next = 0;
        for (int index = 0; index < count; index++) {
            boolean filled = next < entries.length && entries[next] >>> regwidth == index;
            words.writeWord(filled ? entries[next++] & valueMask : 0);
        }
        return withHeader(FULL, words.getBytes());
    }

    private byte[] withHeader(byte type, byte[] bytes) {
        bytes[0] = type;
        bytes[1] = parameters;
        bytes[2] = cutoff;
        return bytes;
    }

    @Nullable
    Object decode(byte[] bytes) {
        if (bytes.length < HEADER_BYTES || bytes[0] < EMPTY || bytes[0] > FULL || bytes[2] < 0) {
            throw damaged("an hll cannot start with 0x"
                    + HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, HEADER_BYTES)));
        }
        if (bytes[1] != parameters || bytes[2] != cutoff) {
            throw new IllegalArgumentException("the bytes hold an " + describe(bytes) + ", but " + settings
                    + " was expected; use the same distinct settings on both sides");
        }
        int bodyBytes = bytes.length - HEADER_BYTES;
        if (bytes[0] == EMPTY && bodyBytes == 0) {
            return null;
        }
        if (bytes[0] == EXPLICIT && bodyBytes > 0 && bodyBytes % Long.BYTES == 0) {
            return decodeExplicit(bytes, bodyBytes / Long.BYTES);
        }
        if (bytes[0] == SPARSE && settings.sparse()) {
            return decodeSparse(bytes);
        }
        if (bytes[0] == FULL && bodyBytes == settings.registerBits() / Byte.SIZE) {
            return decodeFull(bytes);
        }
        throw damaged("an " + settings + " of type " + (bytes[0] & 0xF) + " cannot be " + bytes.length + " bytes long");
    }

    private long[] decodeExplicit(byte[] bytes, int size) {
        if (size > settings.explicitLimit()) {
            throw damaged("an " + settings + " lists at most " + settings.explicitLimit() + " ids, not " + size);
        }
        long[] hashes = new long[size + 1];
        hashes[0] = size;
        body(bytes).asLongBuffer().get(hashes, 1, size);
        for (int i = 1; i < size; i++) {
            if (hashes[i] >= hashes[i + 1]) {
                throw damaged("the ids of an hll are out of order");
            }
        }
        return hashes;
    }

    private Object decodeSparse(byte[] bytes) {
        IWordDeserializer words = SerializationUtil.VERSION_ONE.getDeserializer(HLLType.SPARSE, entryBits, bytes);
        Object state = registers.empty();
        int previous = -1;
        for (int i = 0; i < words.totalWordCount(); i++) {
            int entry = (int) words.readWord();
            if (entry == 0) {
                break; // Entries shorter than a byte can fit in the padding.
            }
            if (entry >>> regwidth <= previous) {
                throw damaged("the registers of an hll are out of order");
            }
            previous = entry >>> regwidth;
            state = registers.raise(state, previous, entry & valueMask);
        }
        if (!Arrays.equals(bytes, encodeSparse(registers.entries(state)))) {
            throw damaged("a sparse hll has an empty or partial register");
        }
        return state;
    }

    private Object decodeFull(byte[] bytes) {
        IWordDeserializer words = SerializationUtil.VERSION_ONE.getDeserializer(HLLType.FULL, regwidth, bytes);
        Object state = registers.empty();
        for (int index = 0; index < words.totalWordCount(); index++) {
            state = registers.raise(state, index, (int) words.readWord());
        }
        return state;
    }

    private static ByteBuffer body(byte[] bytes) {
        return ByteBuffer.wrap(bytes).position(HEADER_BYTES);
    }

    private static String describe(byte[] bytes) {
        int threshold = SerializationUtil.explicitCutoff(bytes[2]);
        return "hll(" + SerializationUtil.registerCountLog2(bytes[1])
                + "," + SerializationUtil.registerWidth(bytes[1])
                + "," + (threshold == AUTOMATIC_CUTOFF ? HllSettings.AUTOMATIC : (1L << threshold) >>> 1)
                + "," + (SerializationUtil.sparseEnabled(bytes[2]) ? 1 : 0) + ")";
    }
}
