package io.tidewire.replicator.model.schema;

import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A server's collations and character sets. Immutable.
 * All names are {@link #canonical}.
 *
 * @param names each collation by its number
 * @param defaults the default collation of each character set
 * @param widths the most bytes that a character of each character set takes
 */
public record Collations(Map<Integer, String> names, Map<String, String> defaults, Map<String, Integer> widths) {
    /** MySQL's and MariaDB's names for the same Unicode rules, a few versions of Unicode apart. */
    private static final Map<String, String> COUNTERPARTS = Map.of(
            "utf8mb4_0900_ai_ci", "utf8mb4_uca1400_nopad_ai_ci",
            "utf8mb4_0900_as_ci", "utf8mb4_uca1400_nopad_as_ci",
            "utf8mb4_0900_as_cs", "utf8mb4_uca1400_nopad_as_cs",
            "utf8mb4_0900_bin", "utf8mb4_nopad_bin",
            "utf8mb4_uca1400_nopad_ai_ci", "utf8mb4_0900_ai_ci",
            "utf8mb4_nopad_bin", "utf8mb4_0900_bin");

    private static final Pattern PLAIN = Pattern.compile(
            "(utf8mb[34]|ascii|latin1)_(general_ci|swedish_ci|unicode(_520)?_ci|(0900|uca1400)(_nopad)?_a[is]_c[is])");
    private static final Pattern BYTEWISE = Pattern.compile("(utf8mb[34]|ascii|latin1)_(nopad_|0900_)?bin");

    /** Whether two different printable ASCII characters are equal under it only if they differ just in letter case. */
    public static boolean isPlain(String collation) {
        return PLAIN.matcher(collation).matches();
    }

    /** Whether it compares bytes, in a character set that stores ASCII as it is. */
    public static boolean isBytewise(String collation) {
        return BYTEWISE.matcher(collation).matches();
    }

    public static boolean isPrintableAscii(byte[] value) {
        for (byte one : value) {
            if (one < ' ' || one > '~') {
                return false;
            }
        }
        return true;
    }

    /** TiDB and older servers say utf8 for utf8mb3, in the names of collations too. */
    public static String canonical(String charsetOrCollation) {
        String name = charsetOrCollation.toLowerCase(Locale.ROOT);
        return name.equals("utf8") || name.startsWith("utf8_") ? "utf8mb3" + name.substring("utf8".length()) : name;
    }

    /** The most bytes that a character takes. */
    public int width(String charset) {
        return widths.getOrDefault(charset, 1);
    }

    /** The binlog names collations only by number. */
    public String name(int id) {
        String name = names.get(id);
        if (name == null) {
            throw new StopException(
                    StopCode.BINLOG_UNREADABLE,
                    "the binlog names collation number " + id + ", which the source does not list.");
        }
        return name;
    }

    public boolean has(String collation) {
        return names.containsValue(collation);
    }

    /** The default collation, if the name is that of a character set. */
    public Optional<String> defaultOf(String charset) {
        return Optional.ofNullable(defaults.get(canonical(charset)));
    }

    /** This server's equivalent of another server's collation. If there is no equivalent, the name is returned unchanged. */
    public String equivalent(String collation) {
        String other = COUNTERPARTS.getOrDefault(collation, collation);
        return has(collation) || !has(other) ? collation : other;
    }

    public static boolean ignoresCase(String collation) {
        return collation.endsWith("_ci");
    }

    /** Whether a collation follows the Unicode Collation Algorithm, under which ß equals ss. */
    public static boolean isUca(String collation) {
        return collation.matches("(utf|ucs).*") && !collation.matches(".*_(general_.*|bin)");
    }

    /** Whether a collation ignores trailing spaces. */
    public static boolean pads(String collation) {
        return !collation.contains("_0900_") && !collation.contains("nopad");
    }

    public static String charsetOf(String collation) {
        int end = collation.indexOf('_');
        return end < 0 ? collation : collation.substring(0, end);
    }
}
