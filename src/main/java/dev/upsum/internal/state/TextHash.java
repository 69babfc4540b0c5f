package dev.upsum.internal.state;

/**
 * The first 64 bits of MurmurHash3 x64 128, seed 0, over a text's UTF-8 bytes. hash4j gives the same answer, but
 * allocates a stream for each text. An unpaired surrogate is a question mark, as it is when JDBC sends it.
 */
final class TextHash {
    private static final long C1 = 0x87c37b91114253d5L;
    private static final long C2 = 0x4cf5ad432745937fL;

    private TextHash() {}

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
                        h1 = (Long.rotateLeft(h1 ^ mixFirst(firstWord), 27) + h2) * 5 + 0x52dce729;
                        h2 = (Long.rotateLeft(h2 ^ mixSecond(word), 31) + h1) * 5 + 0x38495ab5;
                    }
                    firstWord = word;
                    word = 0;
                }
                bytes >>>= Byte.SIZE;
            } while (bytes != 0);
        }
        boolean tailHasTwoWords = (length & 15) >= 8;
        h1 ^= mixFirst(tailHasTwoWords ? firstWord : word) ^ length;
        h2 ^= mixSecond(tailHasTwoWords ? word : 0) ^ length;
        h1 += h2;
        h2 += h1;
        return avalanche(h1) + avalanche(h2);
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
