package io.tidewire.replicator.model.rules;

import io.tidewire.replicator.model.schema.TableName;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** The names that gh-ost and pt-online-schema-change give to their working copies of a table. */
public final class GhostTables {
    private static final Pattern NAME = Pattern.compile("(_+)(.+?)(_\\d{14})?_(gho|ghc|ghk|del|new|old)");

    private GhostTables() {}

    /** The tables that one of this name may be a working copy of. A tool adds underscores until the name is free. */
    static List<TableName> originalsOf(TableName name) {
        Matcher parts = name.name().startsWith("_") ? NAME.matcher(name.name()) : null;
        if (parts == null || !parts.matches()) {
            return List.of();
        }
        return IntStream.range(0, parts.group(1).length())
                .mapToObj(kept -> new TableName(name.database(), "_".repeat(kept) + parts.group(2)))
                .toList();
    }

    /** Whether it is the copy that gets the new definition, as opposed to the old table or a tool's log. */
    public static boolean isNewCopy(TableName ghost) {
        return ghost.name().endsWith("_gho") || ghost.name().endsWith("_new");
    }
}
