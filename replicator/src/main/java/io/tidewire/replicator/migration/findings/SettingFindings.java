package io.tidewire.replicator.migration.findings;

import static java.util.stream.Collectors.joining;

import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.support.Clock;
import java.math.BigInteger;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Compares the global settings that decide what an application's statements do. */
record SettingFindings(Session from, Session to) {
    private static final List<String> SAME = List.of(
            "autocommit",
            "auto_increment_increment",
            "auto_increment_offset",
            "block_encryption_mode",
            "default_week_format",
            "div_precision_increment",
            "foreign_key_checks",
            "group_concat_max_len",
            "lc_time_names",
            "sql_auto_is_null",
            "sql_safe_updates",
            "sql_select_limit",
            "transaction_isolation");
    /** The target may have more of these. */
    private static final List<String> AT_LEAST =
            List.of("max_allowed_packet", "wait_timeout", "cte_max_recursion_depth");
    /** These modes bear only on DDL and GRANT, and some servers lack them. */
    private static final Set<String> OTHER_MODES =
            Set.of("NO_AUTO_CREATE_USER", "NO_ENGINE_SUBSTITUTION", "NO_DIR_IN_CREATE", "");

    private static final int MONTHS_COMPARED = 24;

    List<Finding> find() {
        Map<String, String> source = globals(from);
        Map<String, String> target = globals(to);
        List<Finding> found = new ArrayList<>();
        timeZone(source, target).ifPresent(found::add);
        for (String name : source.keySet()) {
            String was = source.getOrDefault(name, "");
            String now = target.getOrDefault(name, was);
            if ((SAME.contains(name) || name.equals("sql_mode"))
                    ? !was.equalsIgnoreCase(now)
                    : AT_LEAST.contains(name) && new BigInteger(was).compareTo(new BigInteger(now)) > 0) {
                String value = was.matches("\\d+") ? was : Sql.text(was);
                found.add(Consequence.SETTING.of(
                        name,
                        "it is " + value + " on the source, and " + (now.matches("\\d+") ? now : Sql.text(now))
                                + " on the target",
                        "SET GLOBAL " + name + " = " + (name.equals("sql_mode") ? withOwnModes(was) : value) + ";"));
            }
        }
        if ("OFF".equals(source.get("explicit_defaults_for_timestamp"))
                && "ON".equals(target.get("explicit_defaults_for_timestamp"))) {
            found.add(Consequence.SETTING.of(
                    "explicit_defaults_for_timestamp",
                    "it is off only on the source, where NULL stores the current time in a TIMESTAMP NOT NULL",
                    ""));
        }
        if ("optimistic".equalsIgnoreCase(target.get("tidb_txn_mode")) || "".equals(target.get("tidb_txn_mode"))) {
            found.add(Consequence.SETTING.of(
                    "tidb_txn_mode",
                    "transactions on the target do not wait for locks, and fail at COMMIT",
                    "SET GLOBAL tidb_txn_mode = 'pessimistic';"));
        }
        return found;
    }

    /** The cure must not take NO_AUTO_CREATE_USER away, without which a GRANT makes an account that has no password. */
    private String withOwnModes(String modes) {
        return Sql.text(Stream.concat(
                        Stream.of(modes),
                        Stream.of(to.row("SELECT @@GLOBAL.sql_mode").text(0).split(",", -1))
                                .filter(OTHER_MODES::contains))
                .filter(mode -> !mode.isEmpty())
                .collect(joining(",")));
    }

    private static Map<String, String> globals(Session server) {
        server.doing("reading its settings");
        Map<String, String> values = new TreeMap<>();
        server.query("SHOW GLOBAL VARIABLES").forEach(row -> values.put(row.text(0), row.text(1)));
        values.computeIfAbsent("transaction_isolation", name -> values.get("tx_isolation"));
        values.computeIfPresent(
                "sql_mode",
                (name, modes) -> Stream.of(modes.split(",", -1))
                        .filter(mode -> !OTHER_MODES.contains(mode))
                        .sorted()
                        .collect(joining(",")));
        return values;
    }

    /** One zone has many names, and SYSTEM is any of them, so the offsets are compared. */
    private Optional<Finding> timeZone(Map<String, String> source, Map<String, String> target) {
        YearMonth month = YearMonth.from(Clock.SYSTEM.now().atOffset(ZoneOffset.UTC));
        String query = IntStream.range(0, 2 * MONTHS_COMPARED)
                .mapToObj(i -> "'" + month.minusMonths(i / 2).atDay(i % 2 == 0 ? 20 : 3) + " 12:00:00'")
                .map(time ->
                        "TIMESTAMPDIFF(SECOND, %1$s, CONVERT_TZ(%1$s, '+00:00', @@GLOBAL.time_zone))".formatted(time))
                .collect(joining(", ", "SELECT ", ""));
        List<ZoneOffset> was = offsets(from.row(query));
        List<ZoneOffset> now = offsets(to.row(query));
        String zone = source.getOrDefault("time_zone", "");
        String cure;
        if (!zone.equals("SYSTEM")) {
            cure = "SET GLOBAL time_zone = " + Sql.text(zone) + ";";
        } else if (Set.copyOf(was).size() == 1) {
            cure = "SET GLOBAL time_zone = " + Sql.text(printed(was.get(0))) + ";";
        } else {
            cure = "Set the global time_zone to the name of the zone of the source's host, such as 'Europe/Berlin'.";
        }
        return Optional.of(Consequence.SETTING.of(
                        "time_zone",
                        "TIMESTAMP values and NOW() read in " + describe(source, was) + " on the source, and in "
                                + describe(target, now) + " on the target",
                        cure))
                .filter(any -> !was.equals(now));
    }

    private static List<ZoneOffset> offsets(ResultRow row) {
        return IntStream.range(0, row.cells().length)
                .mapToObj(i -> ZoneOffset.ofTotalSeconds((int) row.number(i)))
                .toList();
    }

    private static String printed(ZoneOffset offset) {
        return offset.getId().replace("Z", "+00:00");
    }

    private static String describe(Map<String, String> settings, List<ZoneOffset> offsets) {
        return settings.get("time_zone")
                + offsets.stream()
                        .distinct()
                        .sorted()
                        .map(SettingFindings::printed)
                        .collect(joining(" or ", " (", ")"));
    }
}
