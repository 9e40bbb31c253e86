package io.tidewire.proxy.ddl;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides which statements are DDL that must run only once, and whether each discards rows or reports a row count. */
final class DdlClassifier {
    private DdlClassifier() {}

    /**
     * Returns null if the statement is not such a DDL. Account and maintenance statements also give null, because
     * sending them twice does no harm.
     */
    static ParsedStatement.@Nullable DdlStatement of(Classified statement, CharSequence text, Syntax syntax) {
        Token verb = statement.tokens().peek();
        if (!verb.is("CREATE", "ALTER", "DROP", "RENAME", "TRUNCATE", "FLASHBACK", "RECOVER")
                || statement.kind() == StatementKind.ACCOUNT) {
            return null;
        }
        boolean countsRows = statement.createsFromQuery()
                || dropsDuplicates(statement)
                || statement.kind() == StatementKind.DROP_DATABASE;
        boolean storesText = statement.createsFromQuery()
                || statement.kind() == StatementKind.PROGRAM
                || statement.kind() == StatementKind.DEFINE_VIEW;
        return new ParsedStatement.DdlStatement(
                statement.kind(),
                verb.keyword(),
                statement.names(),
                StatementDigest.of(text, syntax, storesText),
                discardsRows(statement),
                countsRows,
                maySwap(statement),
                StatementDigest.isMarked(text));
    }

    private static boolean maySwap(Classified statement) {
        return statement.kind() == StatementKind.RENAME_TABLE
                ? statement.names().size() > 2
                : statement.kind() == StatementKind.ALTER_TABLE
                        && statement.body().has("EXCHANGE", "PARTITION");
    }

    private static boolean discardsRows(Classified statement) {
        boolean replaces = statement.tokens().sees("CREATE", "OR", "REPLACE");
        return switch (statement.kind()) {
            case TRUNCATE_TABLE, DROP_TABLE, DROP_DATABASE, DROP_SEQUENCE, OTHER -> true;
            case CREATE_TABLE, CREATE_DATABASE -> replaces;
            case DEFINE_SEQUENCE -> replaces || statement.body().has("RESTART");
            case ALTER_TABLE ->
                dropsDuplicates(statement)
                        || Stream.of(
                                        "TRUNCATE PARTITION",
                                        "DROP PARTITION",
                                        "FIRST PARTITION LESS",
                                        "DISCARD TABLESPACE",
                                        "DISCARD PARTITION",
                                        "DROP SYSTEM VERSIONING")
                                .anyMatch(words -> statement.body().has(words.split(" ")));
            default -> false;
        };
    }

    private static boolean dropsDuplicates(Classified statement) {
        Tokens head = statement.tokens();
        head.skipAny("ALTER", "ONLINE");
        return head.sees("IGNORE");
    }
}
