package io.tidewire.replicator.mysql.flavor;

import static java.util.Objects.requireNonNull;

import io.tidewire.replicator.model.schema.Collations;
import java.util.HashMap;
import java.util.Map;

/** Flavors and their collations by a short name, without a server. */
public final class TestFlavors {
    private static final Map<String, Map<String, String>> VARIABLES = Map.of(
            "mysql5.7", Map.of("version", "5.7.44"),
            "mysql", Map.of("version", "8.4.2"),
            "mysql9", Map.of("version", "9.1.0"),
            "mariadb", Map.of("version", "11.4.2-MariaDB", "gtid_domain_id", "0"),
            "tidb", Map.of("version", "8.0.11-TiDB-v8.5.0", "tidb_snapshot", ""),
            "tidb+checks",
                    Map.of("version", "8.0.11-TiDB-v8.5.0", "tidb_snapshot", "", "tidb_enable_check_constraint", "ON"));

    private static final String EVERYWHERE =
            " utf8mb4_general_ci utf8mb4_bin utf8mb3_general_ci utf8mb3_bin latin1_bin gbk_chinese_ci gbk_bin binary";
    private static final String NOT_ON_TIDB = " latin1_swedish_ci sjis_japanese_ci sjis_bin";

    private TestFlavors() {}

    public static Flavor named(String name) {
        return Flavor.of(requireNonNull(VARIABLES.get(name), name));
    }

    /** A sample of the server's collations. The first of each character set is its default. */
    public static Collations collations(String name) {
        String list = switch (name) {
            case "mysql5.7" -> NOT_ON_TIDB + EVERYWHERE;
            case "mysql", "mysql9" ->
                "utf8mb4_0900_ai_ci utf8mb4_0900_bin utf8mb4_de_pb_0900_ai_ci" + NOT_ON_TIDB + EVERYWHERE;
            case "mariadb" ->
                "utf8mb4_uca1400_ai_ci utf8mb4_uca1400_nopad_ai_ci utf8mb4_nopad_bin" + NOT_ON_TIDB + EVERYWHERE;
            default -> "utf8mb4_0900_ai_ci utf8mb4_0900_bin utf8mb4_unicode_ci" + EVERYWHERE;
        };
        Map<Integer, String> names = new HashMap<>();
        Map<String, String> defaults = new HashMap<>();
        for (String collation : list.strip().split(" ", -1)) {
            names.put(names.size(), collation);
            defaults.putIfAbsent(Collations.charsetOf(collation), collation);
        }
        return new Collations(names, defaults, Map.of("utf8mb4", 4, "utf8mb3", 3, "gbk", 2, "sjis", 2));
    }
}
