package io.tidewire.replicator.dialect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tidewire.core.sql.Syntax;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.schema.Catalog;
import io.tidewire.replicator.schema.Collations;
import io.tidewire.replicator.schema.Family;
import io.tidewire.replicator.schema.Literal;
import io.tidewire.replicator.schema.Notes;
import io.tidewire.replicator.schema.Table;
import io.tidewire.replicator.schema.TableStop;
import io.tidewire.replicator.server.Sql;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes a column's default for the target, or leaves it out and notes that. */
final class Defaults {
    private static final Pattern CONSTANT =
            Pattern.compile("(?i)[-+]? ?[\\d.]+(e[-+]?\\d+)?|TRUE|FALSE|b'[01]*'|0b[01]+");
    private static final Pattern NOW =
            Pattern.compile("(?i)(CURRENT_TIMESTAMP|NOW|LOCALTIME|LOCALTIMESTAMP) ?(\\( ?\\d? ?\\))?");

    /**
     * A translated default.
     *
     * @param clause DEFAULT and its value, or empty
     * @param fillsAlike whether a new column gets the same values from it on both servers
     */
    record Default(String clause, boolean fillsAlike) {}

    private final Draft draft;
    private final String column;
    private final String type;
    private final String collation;
    private final String heldType;

    /** The type and collation are the source's. The held type is SQL for the target. */
    Defaults(Draft draft, String column, String type, String collation, String heldType) {
        this.draft = draft;
        this.column = column;
        this.type = type;
        this.collation = collation;
        this.heldType = heldType;
    }

    /** The cursor is at the value, or null where there is none. */
    Default of(@Nullable Tokens at) {
        draft.unmark(Notes.Kind.DEFAULT_LEFT_OUT, column);
        if (at == null) {
            return new Default("", true);
        }
        Tokens in = at.sees("(") ? at.copy().group() : at.copy();
        while (in.sees("(")
                && in.copy().group().toList().size() + 2 == in.toList().size()) {
            in = in.group();
        }
        List<Token> tokens = at.sees("(") ? in.toList() : Draft.tokens(in.copy(), ColumnDefinition::skipValue);
        String text = draft.text(tokens);
        Tokens rest = in.copy();
        Optional<String> bytes = Literal.bytesAt(rest);
        if (bytes.isPresent()
                && rest.peek(-1).end() == tokens.get(tokens.size() - 1).end()) {
            return string(tokens, bytes.get());
        }
        if (text.equalsIgnoreCase("NULL") || (NOW.matcher(text).matches() && type.matches("datetime|timestamp"))) {
            return new Default("DEFAULT " + text, true);
        }
        return CONSTANT.matcher(text).matches() ? constant(text, "") : expression(text);
    }

    private boolean isLarge() {
        return heldType.matches("(?is)(\\w*(text|blob)|json)\\b.*");
    }

    private Default string(List<Token> tokens, String written) {
        Family family = Family.of(type);
        String bytes = collation.isEmpty() ? written : inUtf8(draft, tokens, written, collation);
        String stored = "x" + HexFormat.of().formatHex(bytes.getBytes(ISO_8859_1));
        if (draft.dialect.isTidb()
                && (family == Family.BINARY || collation.equals("binary"))
                && !Table.encode(Table.decode(bytes)).equals(bytes)) {
            return leaveOut(stored, "TiDB keeps a default as UTF-8 text");
        }
        boolean plain = tokens.size() == 1 && tokens.get(0).type() == Token.Type.STRING;
        boolean text = (!collation.isEmpty() && !collation.equals("binary")) || family == Family.JSON;
        return constant(plain || !text ? draft.text(tokens) : quote(draft, bytes), stored);
    }

    private Default constant(String text, String stored) {
        if (isLarge() && draft.dialect.isTidb()) {
            return leaveOut(stored, "TiDB takes none for this type");
        }
        return new Default("DEFAULT " + (isLarge() ? "(" + text + ")" : text), true);
    }

    private Default expression(String text) {
        String clause = "DEFAULT (" + text + ")";
        if (draft.dialect.isTidb()
                && draft.dialect
                        .trial(draft.statement, List.of("c " + heldType + " " + clause))
                        .refusal()
                        .isPresent()) {
            return leaveOut("", "TiDB refuses its expression");
        }
        return new Default(clause, false);
    }

    private Default leaveOut(String stored, String reason) {
        draft.marks.add(new Notes.Mark(Notes.Kind.DEFAULT_LEFT_OUT, column, List.of(column), stored));
        draft.remark("the default of column " + column + " is left out, as " + reason);
        return new Default("", false);
    }

    /** A label of an ENUM or SET. One in hexadecimal is in the column's own character set. */
    static String label(Draft draft, List<Token> tokens, String collation) {
        String text = draft.text(tokens);
        if (collation.equals("binary") || (tokens.size() == 1 && tokens.get(0).type() == Token.Type.STRING)) {
            return text;
        }
        return Literal.bytesAt(new Tokens(text, Syntax.DEFAULT))
                .map(bytes -> quote(draft, inUtf8(draft, tokens, bytes, collation)))
                .orElse(text);
    }

    private static String inUtf8(Draft draft, List<Token> literal, String bytes, String collation) {
        Token first = literal.get(0);
        if (first.type() == Token.Type.STRING || collation.equals("binary")) {
            return bytes;
        }
        String charset = first.keyword().startsWith("_") && !first.is("_binary")
                ? Catalog.canonical(first.value().substring(1))
                : Collations.charsetOf(collation);
        return new String(
                draft.dialect
                        .source()
                        .toUtf8(charset)
                        .apply(bytes.getBytes(ISO_8859_1))
                        .orElseThrow(
                                () -> new TableStop(draft.table, "a default or label is no text in " + charset + ".")),
                ISO_8859_1);
    }

    private static String quote(Draft draft, String bytes) {
        return draft.statement.settings().noBackslashEscapes() ? "'" + bytes.replace("'", "''") + "'" : Sql.text(bytes);
    }
}
