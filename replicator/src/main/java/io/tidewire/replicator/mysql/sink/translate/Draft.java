package io.tidewire.replicator.mysql.sink.translate;

import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableClauses;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.flavor.Flavor;
import io.tidewire.replicator.mysql.sink.mapping.TableMapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The state of one table's translation: the statement, and the mapping and remarks that are collected along the way. */
final class Draft {
    final TargetDialect dialect;
    final Flavor source;
    final Flavor target;
    final SourceStatement statement;
    final TableName table;
    final Map<String, TableMapping.Original> originals;
    final List<TableMapping.Difference> marks;
    private final SqlEditor edits;

    /** Whether the statement is a definition as the source prints it. */
    private final boolean printed;

    private final List<Translation.Checksum> checksums = new ArrayList<>();
    private Optional<String> recopy = Optional.empty();
    private final List<String> fills = new ArrayList<>();
    private final List<String> remarks = new ArrayList<>();
    private final List<Translation.Doubt> doubts = new ArrayList<>();

    Draft(TargetDialect dialect, SourceStatement statement, SqlEditor edits, TableMapping before, boolean printed) {
        this.printed = printed;
        this.dialect = dialect;
        source = dialect.source();
        target = dialect.target();
        this.statement = statement;
        this.edits = edits;
        table = statement.tables().get(0);
        originals = new TreeMap<>(before.columns());
        marks = new ArrayList<>(before.marks());
    }

    static String quote(String name) {
        return Table.encode(Sql.name(name));
    }

    static String key(String name) {
        return name.toLowerCase(Locale.ROOT);
    }

    static boolean has(Collection<String> names, String name) {
        return names.stream().anyMatch(name::equalsIgnoreCase);
    }

    String name(Token token) {
        return statement.decode(token.value());
    }

    String text(Tokens tokens) {
        return edits.text(tokens.toList());
    }

    String text(List<Token> tokens) {
        return edits.text(tokens);
    }

    /** Steps over one token or group, and gives its text. */
    String take(Tokens in) {
        return text(TableClauses.passed(in, Tokens::skip));
    }

    /** Steps over an expression in parentheses, and gives it in the target's functions. */
    String takeExpression(Tokens in, Expressions.Place place) {
        return in.sees("(")
                ? "("
                        + new Expressions(dialect, statement.dialect().collations(), this::text, place)
                                .rewrite(in.group())
                        + ")"
                : take(in);
    }

    Optional<TableMapping.Difference> mark(TableMapping.Kind kind, String name) {
        return marks.stream()
                .filter(mark -> mark.kind() == kind && mark.name().equalsIgnoreCase(name))
                .findFirst();
    }

    boolean has(TableMapping.Kind kind) {
        return marks.stream().anyMatch(mark -> mark.kind() == kind);
    }

    void setFlag(TableMapping.Kind kind, boolean on) {
        marks.removeIf(mark -> mark.kind() == kind);
        if (on) {
            marks.add(TableMapping.Difference.of(kind, "", List.of()));
        }
    }

    boolean removeMark(TableMapping.Kind kind, String name) {
        return marks.removeIf(mark -> mark.kind() == kind && mark.name().equalsIgnoreCase(name));
    }

    void remark(String remark) {
        remarks.add(remark);
    }

    /** The target may misread this default, so copy the table, unless SHOW CREATE TABLE printed it in a standard notation. */
    void uncertainDefault(String column) {
        if (!printed) {
            requireCopy("kinds of server may read the default of column " + column + " differently");
        }
    }

    /** Records a condition that the old rows have to meet once a new column is filled. */
    void expectFill(String condition) {
        fills.add(condition);
    }

    void expect(Translation.Checksum checksum) {
        checksums.add(checksum);
    }

    void doubt(String condition, String reason) {
        doubts.add(new Translation.Doubt(condition, reason));
    }

    /** Gives up on the translation: the table is copied again, with the DDL's result. Only the first reason is kept. */
    void requireCopy(String reason) {
        recopy = recopy.or(() -> Optional.of(reason));
    }

    void unsupported(String what) {
        requireCopy(what + " has no counterpart on " + target);
    }

    boolean needsCopy() {
        return recopy.isPresent();
    }

    Translation finish(List<String> statements, String sourceCollation, List<String> columns) {
        return new Translation(
                statements,
                new TableMapping(sourceCollation, originals, marks),
                columns,
                remarks,
                doubts,
                recopy,
                fills,
                checksums);
    }
}
