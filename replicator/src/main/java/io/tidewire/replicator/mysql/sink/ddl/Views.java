package io.tidewire.replicator.mysql.sink.ddl;

import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.sink.translate.Expressions;
import io.tidewire.replicator.mysql.sink.translate.TargetDialect;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates the source's views on the target. Creating a view twice does no harm. */
public record Views(Session target, TargetDialect dialect, DdlRunner runner) {
    private static final Logger LOG = LoggerFactory.getLogger(Views.class);

    /** The view reads a database or table that is not selected, or has two columns that the target gives the same name. */
    private static final Set<Integer> MISSING_OR_AMBIGUOUS_NAME = Set.of(1046, 1049, 1060, 1109, 1146);

    /**
     * Creates or replaces a view.
     *
     * @return the target's refusal, if it lacks a function, a table or syntax that the view needs
     */
    public Optional<ServerError> define(SourceStatement statement, String marker) {
        SqlEditor editor = new SqlEditor(statement);
        new CollationEdits(dialect.collations(), statement, editor).renameAll();
        Tokens in = statement.classified().tokens();
        editor.replace(in.next(), in.sees("OR", "REPLACE") ? "CREATE" : "CREATE OR REPLACE");
        Tokens name = in.copy();
        name.seek("VIEW");
        editor.removeLast(name, name.acceptCondition() ? 3 : 0);
        // The server writes the head of a logged or shown view, always as DEFINER=user@host SQL SECURITY kind.
        if (in.seek("DEFINER", "=")) {
            String user = Table.decode(in.next().value());
            boolean hasHost = in.accept("@");
            String host = hasHost ? Table.decode(in.next().value()) : "";
            if (new Catalog(target).hasAccount(user, host)) {
                Optional<ServerError> refusal = run(statement, editor, marker);
                if (refusal.filter(ServerError::denied).isEmpty()) {
                    return refusal;
                }
            }
            // Our own account as the definer would lend its privileges to whoever wrote the view.
            editor.removeLast(in, hasHost ? 5 : 3);
            if (in.accept("SQL", "SECURITY")) {
                editor.replace(in.peek(), "INVOKER");
            }
            LOG.info(
                    "The view {} gets SQL SECURITY INVOKER, as {}@{} cannot be its definer on the target",
                    statement.tables().get(0),
                    user,
                    host);
        }
        Optional<ServerError> refusal = run(statement, editor, marker);
        if (refusal.filter(ServerError::denied).isPresent()) {
            throw refusal.get();
        }
        return refusal;
    }

    /** A view has no rows, so the task goes on without it. An older version of the view must not stay behind. */
    public void leaveOut(TableName view, ServerError refusal) {
        LOG.warn("Left out the view {}, which is a finding. {}", view, refusal.getMessage());
        runner.run("DROP VIEW IF EXISTS " + view.quoted());
    }

    private Optional<ServerError> run(SourceStatement statement, SqlEditor editor, String marker) {
        try {
            String sql = editor.render();
            if (dialect.translates() && Expressions.changesView(dialect, statement)) {
                sql = Expressions.rewrite(dialect, statement.dialect().collations(), sql, Expressions.Place.VIEW);
            }
            runner.run(Step.borrowing(sql), statement, marker);
            return Optional.empty();
        } catch (ServerError e) {
            if (!e.denied() && !e.refusesSql() && !MISSING_OR_AMBIGUOUS_NAME.contains(e.code())) {
                throw e;
            }
            return Optional.of(e);
        }
    }
}
