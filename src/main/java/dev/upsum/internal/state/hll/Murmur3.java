package dev.upsum.internal.state.hll;

/**
 * The first 64 bits of MurmurHash3 x64 128, seed 0. Not hash4j's, which allocates a stream for each text, and which a module
 * path may leave unresolved.
 */
final class Murmur3 {
    private static final long C1 = 0x87c37b91114253d5L;
    private static final long C2 = 0x4cf5ad432745937fL;

    private Murmur3() {}

    static long of(byte[] bytes, int length) {
        long h1 = 0;
        long h2 = 0;
        int at = 0;
        for (; length - at >= 16; at += 16) {
            h1 = nextFirst(h1, h2, word(bytes, at, 8));
            h2 = nextSecond(h1, h2, word(bytes, at + 8, 8));
        }
        int left = length - at;
        return finish(h1, h2, word(bytes, at, Math.min(left, 8)), word(bytes, at + 8, left - 8), length);
    }

    /** Of a text's UTF-8 bytes. An unpaired surrogate is a question mark, as it is when JDBC sends it. */
    static long of(CharSequence text) {
        long h1 = 0;
        long h2 = 0;
        long firstWord = 0;
        long word = 0;
        long length = 0;
        for (int i = 0, end = text.length(); i < end; i++) {
            int bytes = text.charAt(i);
            if (bytes >= 0x80) {
                int codePoint = Character.codePointAt(text, i);
                i += Character.charCount(codePoint) - 1;
                bytes = utf8(codePoint);
            }
            do {
                word |= (bytes & 0xFFL) << (Byte.SIZE * (length & 7));
                if ((++length & 7) == 0) {
                    if ((length & 15) == 0) {
                        h1 = nextFirst(h1, h2, firstWord);
                        h2 = nextSecond(h1, h2, word);
                    }
                    firstWord = word;
                    word = 0;
                }
                bytes >>>= Byte.SIZE;
            } while (bytes != 0);
        }
        return (length & 15) >= 8 ? finish(h1, h2, firstWord, word, length) : finish(h1, h2, word, 0, length);
    }

    /** The bytes of a code point past ASCII, the first one lowest. None of them is zero. */
    private static int utf8(int codePoint) {
        if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
            return '?';
        }
        int continuations = codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
        int bytes = 0;
        int rest = codePoint;
        for (int i = 0; i < continuations; i++) {
            bytes = (bytes | 0x80 | (rest & 0x3F)) << Byte.SIZE;
            rest >>>= 6;
        }
        return bytes | ((0xFF80 >>> continuations) & 0xFF) | rest;
    }

    /** Takes in the two words of the last, partial block. */
    static long finish(long h1, long h2, long first, long second, long length) {
        long low = h1 ^ mixFirst(first) ^ length;
        long high = h2 ^ mixSecond(second) ^ length;
        low += high;
        high += low;
        return avalanche(low) + avalanche(high);
    }

    /** Little-endian, and 0 if {@code count} is not positive. */
    private static long word(byte[] bytes, int from, int count) {
        long word = 0;
        for (int i = 0; i < count; i++) {
            word |= (bytes[from + i] & 0xFFL) << (Byte.SIZE * i);
        }
        return word;
    }

    private static long nextFirst(long h1, long h2, long word) {
        return (Long.rotateLeft(h1 ^ mixFirst(word), 27) + h2) * 5 + 0x52dce729;
    }

    private static long nextSecond(long h1, long h2, long word) {
        return (Long.rotateLeft(h2 ^ mixSecond(word), 31) + h1) * 5 + 0x38495ab5;
    }

    private static long mixFirst(long word) {
        return Long.rotateLeft(word * C1, 31) * C2;
    }

    private static long mixSecond(long word) {
        return Long.rotateLeft(word * C2, 33) * C1;
    }

    private static long avalanche(long h) {
        long mixed = (h ^ (h >>> 33)) * 0xff51afd7ed558ccdL;
        mixed = (mixed ^ (mixed >>> 33)) * 0xc4ceb9fe1a85ec53L;
        return mixed ^ (mixed >>> 33);
    }
}
