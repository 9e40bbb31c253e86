package io.tidewire.replicator.ddl;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.schema.ForeignKey;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableClauses;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.server.Sql;
import io.tidewire.replicator.source.Source;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.target.Target;
import java.util.ArrayList;
import java.util.List;

/** Turns a DDL of the source into one that means the same on the target, token by token, or refuses it. */
public final class Translator {
    private final Source source;
    private final Target target;
    private final Zones zones;

    public Translator(Source source, Target target) {
        this.source = source;
        this.target = target;
        zones = new Zones(source, target.session());
    }

    /** A CREATE or ALTER DATABASE. Running the steps twice does no harm. */
    public List<Step> database(SourceStatement statement) {
        Edits edits = new Edits(statement);
        CollationEdits collations = new CollationEdits(source, target, statement, edits);
        collations.renameAll();
        collations.complete(List.of(statement.classified().body()));
        if (statement.kind() == StatementKind.ALTER_DATABASE) {
            return List.of(new Step(edits.render(), statement, Step.UTC, false));
        }
        collations.completeNewDatabase();
        boolean exists = target.catalog().database(statement.namedDatabase()).isPresent();
        Tokens head = statement.classified().tokens();
        Token verb = head.next();
        boolean replaces = head.accept("OR", "REPLACE");
        edits.removeLast(head, replaces ? 2 : 0);
        Token noun = head.next();
        if (head.acceptCondition()) {
            return List.of(new Step(edits.render(), statement, Step.UTC, false));
        }
        edits.append(noun, "IF NOT EXISTS");
        Step create = new Step(edits.render(), statement, Step.UTC, false);
        // The target may have the database already, for tables of its own. New tables must inherit the source's
        // defaults.
        edits.replace(verb, "ALTER");
        edits.replace(noun, "DATABASE");
        return exists ? List.of(create, new Step(edits.render(), statement, Step.UTC, false)) : List.of(create);
    }

    /** A statement that defines or changes a table, an index or a sequence. */
    public Step table(SourceStatement statement) {
        TableName table = statement.tables().get(0);
        Edits edits = new Edits(statement);
        Zones.Zone zone = zones.of(statement.settings());
        boolean checks = statement.settings().foreignKeyChecks();
        if (statement.kind() == StatementKind.CHANGE_INDEX) {
            dropLimits(statement.classified().body(), edits);
        } else if (statement.kind() != StatementKind.DEFINE_SEQUENCE) {
            TableClauses clauses = TableClauses.of(statement.classified());
            CollationEdits collations = new CollationEdits(source, target, statement, edits);
            if (target.isOtherKind()) {
                new DialectGaps(source, target, statement, collations).bridge(clauses, edits);
            }
            collations.renameAll();
            collations.complete(clauses.others());
            clauses.columns().forEach(column -> collations.complete(List.of(column.definition())));
            if (statement.kind() == StatementKind.ALTER_TABLE) {
                new RowEffects(target, statement, clauses, zone).check();
                dropLimits(statement.classified().body(), edits);
            } else {
                Tokens options = statement.classified().body();
                edits.removeLast(options, options.seek("START", "TRANSACTION") ? 2 : 0);
            }
            if (!zone.exact()) {
                shiftInstants(statement, clauses, zone, edits);
            }
            // A parent that is not selected is not on the target.
            checks &= clauses.all().stream()
                    .flatMap(clause -> ForeignKey.parse(clause, table.database(), statement::decode).stream())
                    .allMatch(key -> source.selection().has(source.normal(key.parent())));
        }
        return new Step(edits.render(), statement, zone.name(), checks);
    }

    /** How long the source was willing to wait, and how it insisted on building, have no bearing on the result. */
    private static void dropLimits(Tokens body, Edits edits) {
        if (body.sees("(")) {
            body.skip();
        }
        if (body.accept("WAIT")) {
            body.next();
            edits.removeLast(body, 2);
        } else if (body.accept("NOWAIT")) {
            edits.removeLast(body, 1);
        }
        while (!body.atEnd()) {
            if (body.accept("ALGORITHM") || body.accept("LOCK")) {
                body.accept("=");
                if (body.peek().is("INSTANT", "INPLACE", "NOCOPY", "NONE", "SHARED")) {
                    edits.replace(body.peek(), "DEFAULT");
                }
            } else {
                body.skip();
            }
        }
    }

    /** The stand-in offset holds only for the day of the statement, so literals that are instants are moved into it. */
    private void shiftInstants(SourceStatement statement, TableClauses clauses, Zones.Zone zone, Edits edits) {
        List<Token> instants = new ArrayList<>();
        clauses.columns().stream()
                .filter(column -> column.type().equals("timestamp"))
                .forEach(column -> instants.add(literal(column.defaultValue())));
        for (Tokens clause : clauses.others()) {
            if (clause.accept("ALTER") && clause.has("SET", "DEFAULT")) {
                clause.accept("COLUMN");
                clause.acceptCondition();
                Table table = target.table(statement.tables().get(0)).definition();
                if (table.column(statement.decode(clause.next().value()))
                        .filter(column -> column.type().equals("timestamp"))
                        .isPresent()) {
                    clause.seek("DEFAULT");
                    instants.add(literal(clause));
                }
            }
        }
        for (Tokens in = statement.classified().body(); !in.atEnd(); in.next()) {
            if (in.accept("UNIX_TIMESTAMP", "(")) {
                instants.add(literal(in));
            }
        }
        for (Token token : instants) {
            if (token.type() != Token.Type.QUOTED_NAME && token.value().matches("\\d[\\d:. T/-]{5,}")) {
                zones.shift(token.value(), statement.settings(), zone)
                        .ifPresent(text -> edits.replace(token, Sql.text(text)));
            }
        }
    }

    private static Token literal(Tokens value) {
        value.skipAny("(", "TIMESTAMP");
        return value.peek();
    }
}
