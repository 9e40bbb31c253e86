package io.tidewire.cli.dm;

import static java.util.stream.Collectors.toCollection;

import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Ignore.Event;
import io.tidewire.replicator.model.rules.Selection.Glob;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Turns the binlog event filters of one source into Tidewire's ignore. */
final class EventFilters {
    private static final Map<String, Event> CARRIED = Map.of(
            "insert",
            Event.INSERT,
            "update",
            Event.UPDATE,
            "delete",
            Event.DELETE,
            "truncate table",
            Event.TRUNCATE,
            "drop table",
            Event.DROP);
    private static final List<String> DML = List.of("insert", "update", "delete");
    private static final List<String> TABLE_DDL = List.of(
            "create table",
            "alter table",
            "rename table",
            "truncate table",
            "drop table",
            "create index",
            "drop index",
            "create view",
            "drop view");
    private static final List<String> DATABASE_DDL = List.of("create database", "alter database", "drop database");
    private static final Set<String> KEEPS_ROWS =
            Set.of("create index", "drop index", "create view", "drop view", "create database", "alter database");

    private final Patterns patterns;
    private final Remarks remarks;
    private final List<Ignore> ignores = new ArrayList<>();
    private final Map<String, List<Glob>> keptDatabases = new LinkedHashMap<>();

    private EventFilters(Patterns patterns, Remarks remarks) {
        this.patterns = patterns;
        this.remarks = remarks;
    }

    /** The task's filters come first, as each wins over a filter in the source's file that has the same patterns. */
    static List<Ignore> of(List<Section> rules, TableLists lists, Patterns patterns, Remarks remarks) {
        EventFilters filters = new EventFilters(patterns, remarks);
        Set<List<String>> seen = new HashSet<>();
        for (Section rule : new LinkedHashSet<>(rules)) {
            if (seen.add(List.of(rule.required("schema-pattern"), rule.text("table-pattern")))) {
                filters.add(rule);
            } else {
                remarks.note(rule.claimAll(), "It has no effect in DM, as an earlier filter has the same patterns.");
            }
        }
        filters.checkKeptDatabases(lists);
        return filters.ignores.stream().distinct().toList();
    }

    private void add(Section rule) {
        String database = rule.text("schema-pattern");
        String table = rule.has("table-pattern") ? rule.text("table-pattern") : "*";
        String action = rule.required("action").toLowerCase(Locale.ROOT);
        if (!action.matches("ignore|do|error")) {
            throw rule.mistake("action", "is Ignore, Do or Error");
        }
        if (database.startsWith("~") || table.startsWith("~")) {
            remarks.note(rule.claimAll(), "It has no effect in DM, whose event filters take no regular expression.");
            return;
        }
        if (action.equals("error")) {
            remarks.decide(rule.claimAll(), "DM pauses at these events, and Tidewire would apply them. See ignore.");
            return;
        }
        if (!rule.texts("sql-pattern").isEmpty()) {
            remarks.decide(
                    rule.place("sql-pattern"),
                    "Tidewire does not filter statements by their text, so it would apply those that DM left out.");
        }
        List<String> listed = rule.texts("events").stream()
                .map(event -> event.toLowerCase(Locale.ROOT).replace(" schema", " database"))
                .toList();
        List<String> skipped = Stream.of(DML, TABLE_DDL, table.equals("*") ? DATABASE_DDL : List.<String>of())
                .flatMap(List::stream)
                .filter(event -> isListed(event, listed) == action.equals("ignore"))
                .collect(toCollection(ArrayList::new));
        // DM's finer kinds of ALTER TABLE, such as "modify column".
        listed.stream()
                .filter(event -> action.equals("ignore") && !isBasic(event))
                .forEach(skipped::add);
        if (skipped.isEmpty() && !rule.has("sql-pattern")) {
            remarks.note(rule.place(), "It leaves out no event in DM.");
        }
        carryOver(rule, patterns.toGlobs(rule.place(), database, table), skipped);
    }

    private static boolean isBasic(String event) {
        return event.matches("(all|none)( dml| ddl)?")
                || DML.contains(event)
                || TABLE_DDL.contains(event)
                || DATABASE_DDL.contains(event);
    }

    /** The first entry that speaks of the event decides. */
    private static boolean isListed(String event, List<String> listed) {
        String group = DML.contains(event) ? "dml" : "ddl";
        return listed.stream()
                .filter(entry -> entry.equals(event) || entry.matches("(all|none)( " + group + ")?"))
                .findFirst()
                .filter(entry -> !entry.startsWith("none"))
                .isPresent();
    }

    private void carryOver(Section rule, List<Glob> tables, List<String> skipped) {
        Set<Event> events = EnumSet.noneOf(Event.class);
        List<String> harmless = new ArrayList<>();
        List<String> lost = new ArrayList<>();
        for (String event : skipped) {
            if (CARRIED.containsKey(event)) {
                events.add(CARRIED.get(event));
            } else if (event.equals("drop database")) {
                keptDatabases.put(rule.place(), tables);
            } else {
                (KEEPS_ROWS.contains(event) ? harmless : lost).add(event);
            }
        }
        if (!events.isEmpty()) {
            tables.forEach(glob -> ignores.add(new Ignore(glob, events)));
            remarks.note(
                    rule.place(),
                    "It became ignore. Tables that ignore events are not compared, neither by verify nor after the replay.");
        }
        if (events.contains(Event.TRUNCATE) || events.contains(Event.DROP)) {
            remarks.note(
                    rule.place(), "Tidewire's truncate and drop cover partitions too, and drop covers DROP DATABASE.");
        }
        if (!harmless.isEmpty()) {
            remarks.note(rule.place(), "Tidewire applies " + String.join(", ", harmless) + ", which DM left out.");
        }
        if (!lost.isEmpty()) {
            remarks.decide(
                    rule.place(),
                    "Tidewire would apply " + String.join(", ", lost) + ", which DM left out."
                            + " To leave a table alone altogether, add it to exclude.");
        }
    }

    /** Tidewire ignores a DROP DATABASE only for the tables that ignore drop. */
    private void checkKeptDatabases(TableLists lists) {
        List<Glob> kept = ignores.stream()
                .filter(ignore -> ignore.events().contains(Event.DROP))
                .map(Ignore::tables)
                .toList();
        keptDatabases.forEach((place, databases) -> {
            for (Glob database : databases) {
                if (!lists.isCovered(database, kept)) {
                    remarks.decide(
                            place,
                            "Tidewire cannot ignore DROP DATABASE and still apply DROP TABLE. To ignore both, add '"
                                    + database + ":drop' to ignore.");
                }
            }
        });
    }
}
