package io.tidewire.replicator.model.schema;

import static java.util.stream.Collectors.joining;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.UUID;
import java.util.stream.IntStream;

/** Formats the bytes of UUID, INET4 and INET6 values exactly as MariaDB does. */
public final class Addresses {
    private Addresses() {}

    public static String print(String type, byte[] value) {
        ByteBuffer bytes = ByteBuffer.wrap(value);
        return switch (type) {
            case "uuid" -> new UUID(bytes.getLong(), bytes.getLong()).toString();
            case "inet4" -> dotted(value, 0);
            default -> inet6(value);
        };
    }

    private static String dotted(byte[] value, int from) {
        return IntStream.range(from, from + 4)
                .mapToObj(i -> String.valueOf(value[i] & 0xFF))
                .collect(joining("."));
    }

    /** The first of the longest runs of zero words becomes ::, even if it is one word long. */
    private static String inet6(byte[] value) {
        CharBuffer words = ByteBuffer.wrap(value).asCharBuffer();
        int gap = 0;
        int gapLength = 0;
        int run = 0;
        for (int i = 0; i < 8; i++) {
            run = words.get(i) == 0 ? run + 1 : 0;
            if (run > gapLength) {
                gap = i + 1 - run;
                gapLength = run;
            }
        }
        if (gap == 0 && (gapLength == 6 || (gapLength == 5 && words.get(5) == 0xFFFF))) {
            return (gapLength == 6 ? "::" : "::ffff:") + dotted(value, 12);
        }
        return gapLength == 0 ? hex(words, 0, 8) : hex(words, 0, gap) + "::" + hex(words, gap + gapLength, 8);
    }

    private static String hex(CharBuffer words, int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> Integer.toHexString(words.get(i)))
                .collect(joining(":"));
    }
}
