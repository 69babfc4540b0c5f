package dev.upsum.internal.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/**
 * UTF-8 that also carries lone surrogates, each in three bytes. The JDK's encoder turns them all into "?", which would
 * add distinct keys together. Every string has exactly one encoding, and nothing else decodes.
 */
final class Wtf8 {
    private static final int[] LEAD_BITS = {0x00, 0xC0, 0xE0, 0xF0};

    private Wtf8() {}

    static int length(String text) {
        long bytes = 0;
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            bytes += 1 + continuations(codePoint);
            i += Character.charCount(codePoint);
        }
        return Math.toIntExact(bytes);
    }

    static void encode(String text, byte[] bytes, int from) {
        int at = from;
        for (int i = 0; i < text.length(); ) {
            int codePoint = text.codePointAt(i);
            int following = continuations(codePoint);
            bytes[at++] = (byte) (LEAD_BITS[following] | (codePoint >> (6 * following)));
            while (following-- > 0) {
                bytes[at++] = (byte) (0x80 | ((codePoint >> (6 * following)) & 0x3F));
            }
            i += Character.charCount(codePoint);
        }
    }

    static String decode(byte[] bytes, int from, int to) {
        for (int at = from; at < to; at++) {
            if (bytes[at] < 0) {
                return decodeBeyondAscii(bytes, from, to);
            }
        }
        return new String(bytes, from, to - from, ISO_8859_1);
    }

    private static String decodeBeyondAscii(byte[] bytes, int from, int to) {
        StringBuilder text = new StringBuilder(to - from);
        int previous = 0;
        for (int at = from; at < to; ) {
            int lead = bytes[at++] & 0xFF;
            int following = lead < 0x80 ? 0 : lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
            require(lead >= LEAD_BITS[following] && following <= to - at);
            int codePoint = lead - LEAD_BITS[following];
            for (int i = 0; i < following; i++) {
                require((bytes[at] & 0xC0) == 0x80);
                codePoint = (codePoint << 6) | (bytes[at++] & 0x3F);
            }
            require(codePoint <= Character.MAX_CODE_POINT && continuations(codePoint) == following);
            // The two halves of a pair are written as one code point, never apart.
            require(previous >> 10 != 0xD800 >> 10 || codePoint >> 10 != 0xDC00 >> 10);
            text.appendCodePoint(codePoint);
            previous = codePoint;
        }
        return text.toString();
    }

    private static int continuations(int codePoint) {
        return codePoint < 0x80 ? 0 : codePoint < 0x800 ? 1 : codePoint < 0x10000 ? 2 : 3;
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw ByteInput.damaged("a string is not well formed");
        }
    }
}
