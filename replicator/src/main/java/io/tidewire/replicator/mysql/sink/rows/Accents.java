package io.tidewire.replicator.mysql.sink.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.text.Normalizer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Removes the accents from UTF-8 text, so that values which a collation without a language calls equal differ at most in ASCII case. */
public final class Accents {
    private static final char FIRST_ACCENTED = 0xC0;
    private static final char LAST_ACCENTED = 0x17F;

    /** The first character of each letter's decomposition. */
    private static final int[] BASES = IntStream.rangeClosed(FIRST_ACCENTED, LAST_ACCENTED)
            .map(letter -> Normalizer.normalize(Character.toString(letter), Normalizer.Form.NFD)
                    .charAt(0))
            .toArray();

    private Accents() {}

    /** Null if the text has a character that may equal others in ways that are not known here, such as a ligature. */
    public static byte @Nullable [] remove(byte[] text) {
        char[] chars = new String(text, UTF_8).toCharArray();
        for (int i = 0; i < chars.length; i++) {
            if (chars[i] >= FIRST_ACCENTED && chars[i] <= LAST_ACCENTED) {
                chars[i] = (char) BASES[chars[i] - FIRST_ACCENTED];
            }
            boolean ideograph = chars[i] >= 0x4E00 && chars[i] <= 0x9FA5;
            if (!ideograph && (chars[i] < ' ' || chars[i] > '~')) {
                return null;
            }
        }
        return new String(chars).getBytes(UTF_8);
    }
}
