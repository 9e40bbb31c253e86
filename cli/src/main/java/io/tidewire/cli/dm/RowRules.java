package io.tidewire.cli.dm;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.regex.Pattern;

/** Reports DM's rules that pick or change single rows. None has an equal in Tidewire. */
final class RowRules {
    private static final List<String> EXPRESSIONS =
            List.of("insert-value-expr", "update-old-value-expr", "update-new-value-expr", "delete-value-expr");

    /** The arguments of the dump that pick tables or rows. */
    private static final Pattern PICKING_ARGUMENT =
            Pattern.compile("(^|\\s)(--(where|database|tables-list|filter|regex|no-data|sql)|-[BTfxdS])");

    private RowRules() {}

    static void report(Instance instance, Remarks remarks) {
        instance.rules("expression-filters", "expression-filter").forEach(filter -> reportExpressions(filter, remarks));
        for (Section mapping : instance.rules("column-mapping-rules", "column-mappings")) {
            remarks.decide(
                    mapping.claimAll(),
                    "Tidewire does not rewrite values, so its rows would not match those that DM wrote."
                            + " Copy these tables anew. origin-column keeps the keys of shards apart.");
        }
        Section dump = instance.unit("mydumper");
        String partial =
                "DM's first copy may have left out rows or tables. Tidewire would bring them, unless where or exclude leaves them out.";
        if (!dump.text("where").isBlank()) {
            remarks.decide(dump.place("where"), partial);
        }
        if (PICKING_ARGUMENT.matcher(dump.text("extra-args")).find()) {
            remarks.decide(dump.place("extra-args"), partial);
        } else if (dump.has("extra-args")) {
            remarks.note(dump.place("extra-args"), "Tidewire copies without dump files. See writers and copy-rate.");
        }
    }

    private static void reportExpressions(Section filter, Remarks remarks) {
        String table = filter.required("schema") + "." + filter.required("table");
        String condition = EXPRESSIONS.stream()
                .map(filter::text)
                .filter(text -> !text.isBlank())
                .map(String::strip)
                .distinct()
                .collect(joining(") AND ("));
        remarks.decide(
                filter.place(),
                "DM skips single binlog events by this expression, and Tidewire would apply them."
                        + " The nearest is where, which keeps a row only while it is true, in the copy too, and drops it if it is NULL: where: "
                        + SettingsText.quoted(table + ":NOT (" + condition + ")"));
    }
}
