package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.ObjectName;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.schema.Index;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.mysql.flavor.Feature;
import io.tidewire.replicator.mysql.flavor.Quirk;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Writes indexes and constraints for the target, each under the name that the source gave it. */
final class Keys {
    private static final Pattern GENERATED_NAME = Pattern.compile(".*_ibfk_(\\d{1,9})");

    private static final Pattern TEMPORAL_ARRAY =
            Pattern.compile("(?i)\\bAS\\s+(DATE|TIME|DATETIME)\\s*(\\(\\d\\))?\\s*ARRAY\\b");

    /** The indexes that the source has so far, with their columns. */
    final Map<String, List<String>> indexes = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

    private final Draft draft;
    private final Set<String> foreignKeys = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    private int lastGeneratedNumber;

    Keys(Draft draft, Collection<String> foreignKeyNames) {
        this.draft = draft;
        foreignKeys.addAll(foreignKeyNames);
        lastGeneratedNumber =
                foreignKeyNames.stream().mapToInt(Keys::generatedNumber).max().orElse(0);
    }

    /** The n of a name that ends in _ibfk_n, and else 0. */
    static int generatedNumber(String name) {
        Matcher matcher = GENERATED_NAME.matcher(name);
        return matcher.matches() ? Integer.parseInt(matcher.group(1)) : 0;
    }

    /** The name that the source gives an index now. */
    String nameOf(KeyDefinition key) {
        if (key.kind() == KeyDefinition.Kind.PRIMARY) {
            return "PRIMARY";
        }
        String given = key.name().isEmpty() ? key.constraint() : key.name();
        String base =
                key.columns().contains("") ? "functional_index" : key.columns().get(0);
        if (!given.isEmpty() || key.conditional()) {
            return given.isEmpty() ? base : given;
        }
        String name = base;
        for (int n = 2; indexes.containsKey(name) || name.equalsIgnoreCase("PRIMARY"); n++) {
            name = base + "_" + n;
        }
        return name;
    }

    /** The clause for an index, unless it is there already or is left out. */
    Optional<String> index(KeyDefinition key) {
        String name = nameOf(key);
        if (indexes.put(name, key.columns()) != null && key.conditional()) {
            return Optional.empty();
        }
        KeyDefinition.Kind kind = key.kind();
        if (kind == KeyDefinition.Kind.VECTOR
                || (!draft.target.has(Feature.SPATIAL_AND_FULLTEXT)
                        && (kind == KeyDefinition.Kind.FULLTEXT || kind == KeyDefinition.Kind.SPATIAL))) {
            leaveOut(name, key.columns(), draft.target + " has no " + kind + " indexes");
            return Optional.empty();
        }
        if (draft.mark(TableMapping.Kind.UNUSABLE_INDEX, name).isPresent()
                || (draft.target.has(Quirk.TEMPORAL_ARRAY_REFUSES_STRINGS)
                        && TEMPORAL_ARRAY.matcher(key.parts()).find())) {
            leaveOut(name, key.columns(), draft.target + " cannot put all the source's rows into it");
            return Optional.empty();
        }
        if (kind == KeyDefinition.Kind.UNIQUE
                && key.hashed()
                && draft.source.has(Feature.LONG_UNIQUE_KEYS)
                && !draft.has(TableMapping.Kind.NO_FOREIGN_KEYS)) {
            draft.marks.add(TableMapping.Difference.of(TableMapping.Kind.HASH_KEY, name, key.columns()));
        }
        return Optional.of(clause(key, name));
    }

    String clause(KeyDefinition key, String name) {
        String head = switch (key.kind()) {
            case PRIMARY -> "PRIMARY KEY";
            case KEY -> "INDEX " + Draft.quote(name);
            default -> key.kind() + " INDEX " + Draft.quote(name);
        };
        return head + " " + key.parts() + options(key.rest().copy());
    }

    void leaveOut(String name, List<String> columns, String reason) {
        draft.marks.add(TableMapping.Difference.of(TableMapping.Kind.INDEX_LEFT_OUT, name, columns));
        draft.remark("the index " + name + " is left out, as " + reason);
    }

    /** The options that are not about how one kind of server stores an index. */
    private String options(Tokens in) {
        StringBuilder options = new StringBuilder();
        while (!in.atEnd()) {
            if (in.accept("COMMENT")) {
                options.append(" COMMENT ").append(draft.take(in));
            } else if (in.accept("INVISIBLE") || in.accept("IGNORED")) {
                options.append(' ').append(draft.target.indexVisibility(false));
            } else if (!in.accept("NOT", "IGNORED")) {
                in.skip();
            }
        }
        return options.toString();
    }

    /** The index that the source makes for a foreign key that has none. */
    Optional<String> indexFor(KeyDefinition foreign) {
        if (alreadyExists(foreign) || serves(foreign)) {
            return Optional.empty();
        }
        KeyDefinition key = indexOf(foreign);
        draft.marks.add(TableMapping.Difference.of(TableMapping.Kind.IMPLICIT_INDEX, nameOf(key), key.columns()));
        return index(key);
    }

    /** Whether the table has an index that the key can use. */
    boolean serves(KeyDefinition foreign) {
        return indexes.values().stream().anyMatch(index -> Index.covers(index, foreign.columns()));
    }

    static KeyDefinition indexOf(KeyDefinition foreign) {
        return KeyDefinition.of(
                KeyDefinition.Kind.KEY,
                foreign.constraint().isEmpty() ? foreign.name() : foreign.constraint(),
                foreign.columns());
    }

    boolean alreadyExists(KeyDefinition foreign) {
        return foreign.conditional()
                && (foreignKeys.contains(foreign.constraint()) || foreignKeys.contains(foreign.name()));
    }

    /** The clause for a foreign key or a check, unless it is left out. */
    Optional<String> constraint(KeyDefinition key) {
        if (key.kind() == KeyDefinition.Kind.CHECK) {
            return check(
                    draft, key.constraint(), List.of(), key.parts(), key.rest().has("NOT", "ENFORCED"));
        }
        if (alreadyExists(key) || draft.has(TableMapping.Kind.NO_FOREIGN_KEYS)) {
            return Optional.empty();
        }

        String name = key.constraint().isEmpty() && draft.source.has(Quirk.INDEX_NAME_NAMES_FOREIGN_KEY)
                ? key.name()
                : key.constraint();
        name = name.isEmpty() ? draft.table.name() + "_ibfk_" + ++lastGeneratedNumber : name;
        foreignKeys.add(name);
        Tokens rest = key.rest().copy();
        rest.accept("REFERENCES");
        ObjectName parent = rest.objectName();
        // A bare name is in the child's database, which need not be the session's.
        String database = parent.database() == null ? Draft.quote(draft.table.database()) : Sql.name(parent.database());
        return Optional.of("CONSTRAINT " + Draft.quote(name) + " FOREIGN KEY " + key.parts() + " REFERENCES " + database
                + "." + Sql.name(parent.name()) + " " + draft.text(rest));
    }

    static Optional<String> check(
            Draft draft, String name, List<String> columns, String condition, boolean notEnforced) {
        boolean unusable = draft.has(TableMapping.Kind.UNUSABLE_CHECKS);
        if (unusable
                || !draft.target.has(Feature.CHECK_CONSTRAINTS)
                || (notEnforced && !draft.target.has(Feature.UNENFORCED_CHECKS))) {
            draft.marks.add(TableMapping.Difference.of(TableMapping.Kind.CHECK_LEFT_OUT, name, columns));
            draft.remark(("the check " + name).strip() + " is left out, as "
                    + (notEnforced
                            ? "it is not enforced"
                            : unusable
                                    ? "the target refuses a check of this table"
                                    : "tidb_enable_check_constraint is off"));
            return Optional.empty();
        }
        return Optional.of((name.isEmpty() ? "" : "CONSTRAINT " + Draft.quote(name) + " ") + "CHECK " + condition
                + (notEnforced ? " NOT ENFORCED" : ""));
    }
}
