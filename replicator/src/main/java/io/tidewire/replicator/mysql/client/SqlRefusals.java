package io.tidewire.replicator.mysql.client;

import static java.util.stream.Collectors.toSet;

import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The errors by which a server says that it cannot take a definition or convert a table's rows. An error that is not listed
 * may come from the server's state, such as a full disk or a lost node, and says nothing about the SQL.
 */
final class SqlRefusals {
    private static final Set<Integer> CODES = codes(
            // Syntax, and features that the server lacks
            "1064 1149 1178 1214 1221 1235 1286 1305 1478 1582-1584 1630 1845-1857 1911 1912 4161 8006 8108 8200 8216 8231 8232",
            // Character sets and collations
            "1115 1253 1267 1270 1271 1273 1300 1302 3854",
            // Types, defaults and the sizes of rows
            "1059 1063 1067 1074 1090 1097 1101 1113 1117 1118 1138 1163 1164 1166 1291 1293 1294 1425-1427 1439",
            "1674 3504-3506 3767-3775 4029 4030 8020 8025 8033 8050",
            // Columns and indexes
            "1054 1068-1072 1075 1089 1091 1121 1167 1170 1171 1176 1252 1280 1283 1391 1553 1709 3152 3522",
            // Foreign keys and checks
            "1215 1239 1451 1452 1821-1835 3730 3733 3734 3780 3812-3823 3939 3940 3959 4025 6125",
            // Generated columns and functional indexes
            "1901-1907 3102-3110 3751-3764 3800 3837 3903-3909",
            // Partitions
            "1479-1526 1562-1567 1572 1591 1652-1660 1697 1731-1740 1747 1748 3855 8264",
            // Values that do not fit a new type or key
            "1048 1062 1263-1265 1292 1365 1366 1367 1406 1411 1441 1690 3140-3158 8029",
            // Queries of views
            "1052 1055 1056 1111 1140 1222 1241 1247-1250 1349-1356 1368 1462 3065 3066 3593 8123");

    /** TiDB's generic error 1105 counts as a refusal only if its message matches this. */
    private static final Pattern TIDB_WORDS = Pattern.compile(
            "unsupported|not (yet )?support|n't support|not implemented|is not allowed|can ?not (be|convert|cast)"
                    + "|invalid (default|type|time|year|json)|incorrect|out of range|overflow|truncat",
            Pattern.CASE_INSENSITIVE);

    /** MariaDB and MySQL 5.7 wrap InnoDB's refusal of a foreign key in an error about files. */
    private static final Set<Integer> FILE_ERRORS = Set.of(1005, 1025);

    private static final Pattern FOREIGN_KEY_ERRNO = Pattern.compile("errno: (121|150|152)\\b");

    private SqlRefusals() {}

    static boolean includes(int code, String text) {
        return CODES.contains(code)
                || (code == ServerError.UNKNOWN_ERROR
                        && TIDB_WORDS.matcher(text).find())
                || (FILE_ERRORS.contains(code)
                        && FOREIGN_KEY_ERRNO.matcher(text).find());
    }

    private static Set<Integer> codes(String... lists) {
        return Stream.of(String.join(" ", lists).split(" ", -1))
                .map(range -> range.split("-", -1))
                .flatMap(ends -> IntStream.rangeClosed(
                                Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                        .boxed())
                .collect(toSet());
    }
}
