package io.tidewire.replicator.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.schema.ForeignKey;
import io.tidewire.replicator.schema.Literal;
import io.tidewire.replicator.schema.TableClauses;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.Flavor;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.target.Target;
import io.tidewire.replicator.target.TargetLimits;
import java.util.Arrays;

/** The words of a table definition that another kind of server accepts, but takes to mean something else. */
final class DialectGaps {
    private final Source source;
    private final Target target;
    private final SourceStatement statement;
    private final CollationEdits collations;
    private final TableName table;

    DialectGaps(Source source, Target target, SourceStatement statement, CollationEdits collations) {
        this.source = source;
        this.target = target;
        this.statement = statement;
        this.collations = collations;
        table = statement.tables().get(0);
    }

    /** Rewrites what has a plain counterpart, and stops at the rest. */
    void bridge(TableClauses clauses, Edits edits) {
        refuse(
                target.isTidb()
                        && !statement.settings().charset().startsWith("utf8")
                        && !US_ASCII.newEncoder().canEncode(statement.text()),
                "a statement in " + statement.settings().charset());
        for (TableClauses.ColumnClause column : clauses.columns()) {
            if (source.flavor() == Flavor.MARIADB && column.type().equals("json")) {
                edits.replace(column.definition().peek(), "LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin");
            }
            // So MariaDB shows its JSON. As a constraint of the table, it would keep the column from being renamed.
            Tokens check = column.definition();
            if (source.flavor() == Flavor.MARIADB
                    && check.seek("CHECK", "(", "JSON_VALID", "(")
                    && check.next().isName()
                    && check.accept(")", ")")) {
                edits.removeLast(check, 7);
            }
            if (ForeignKey.parse(column.definition(), table.database(), statement::decode)
                    .filter(ForeignKey::cascades)
                    .isPresent()) {
                throw new TableStop(
                        table, "a column has its own REFERENCES with a cascade, which some servers ignore.");
            }
            if (target.isTidb()) {
                checkForTidb(column);
            }
        }
        if (target.isTidb()) {
            refuse(
                    clauses.has("BY", "LINEAR") || clauses.has("SUBPARTITION", "BY"),
                    "LINEAR partitions and subpartitions");
            clauses.others().stream()
                    .filter(clause -> clause.seek("SET", "DEFAULT"))
                    .forEach(this::checkDefault);
            refuse(clauses.has("CONVERT", "TO"), "CONVERT TO CHARACTER SET");
        }
    }

    private void checkForTidb(TableClauses.ColumnClause column) {
        Tokens definition = column.definition();
        String charset = collations.charsetIn(definition).map(Token::value).orElse("");
        if (charset.equalsIgnoreCase("latin1")) {
            throw TargetLimits.latin1(table, statement.decode(column.name().value()));
        }
        refuse(
                definition.peek().is("NATIONAL", "NCHAR", "NVARCHAR")
                        || (charset.isEmpty() && (definition.has("ASCII") || definition.has("UNICODE"))),
                "NATIONAL, ASCII and UNICODE columns");
        if (!column.type().equals("bit")) {
            checkDefault(column.defaultValue());
        }
        refuse(
                column.type().equals("timestamp") && !statement.settings().explicitTimestampDefaults(),
                "a TIMESTAMP column under explicit_defaults_for_timestamp=OFF");
    }

    /** TiDB keeps a default as text. */
    private void checkDefault(Tokens value) {
        byte[] bytes = Literal.bytesAt(value).orElse("").getBytes(ISO_8859_1);
        refuse(!Arrays.equals(bytes, new String(bytes, UTF_8).getBytes(UTF_8)), "a default whose bytes are not UTF-8");
    }

    private void refuse(boolean found, String what) {
        if (found) {
            throw new TableStop(table, "TiDB gives another meaning to " + what + ".");
        }
    }
}
