package io.tidewire.replicator.model.change;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.ObjectName;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Token;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.rules.Coverage;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.TableSet;
import io.tidewire.replicator.model.schema.Collations;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * A statement that the source ran. Its text is kept as bytes, one char for each, so that it reaches the target unchanged. Not
 * thread-safe.
 */
public final class SourceStatement {
    private static final int SUMMARY_LENGTH = 300;
    private static final Pattern NUMBER = Pattern.compile("(?i)\\d+(e\\d*)?|0x\\p{XDigit}+");

    private final StatementParser parser;
    private final String database;
    private final String text;
    private final SourceSettings settings;
    private final Classified classified;

    /** The tables that the task covers, under the source's or the target's names, whichever this statement uses. */
    private final TableSet covered;

    private final boolean lossy;

    SourceStatement(
            StatementParser parser,
            String database,
            String text,
            SourceSettings settings,
            TableSet covered,
            boolean lossy) {
        this.covered = covered;
        this.lossy = lossy;
        this.parser = parser;
        this.database = database;
        this.text = text;
        this.settings = settings;
        classified = Classifier.classify(
                text,
                parser.dialect()
                        .syntax()
                        .withModes(settings.ansiQuotes(), settings.noBackslashEscapes())
                        .overBytes(settings.charset()));
    }

    public StatementParser parser() {
        return parser;
    }

    public SourceDialect dialect() {
        return parser.dialect();
    }

    public Router router() {
        return parser.router();
    }

    public String database() {
        return database;
    }

    public String text() {
        return text;
    }

    public SourceSettings settings() {
        return settings;
    }

    public Classified classified() {
        return classified;
    }

    public StatementKind kind() {
        return classified.kind();
    }

    public boolean isOnDatabase() {
        return kind() == StatementKind.CREATE_DATABASE
                || kind() == StatementKind.ALTER_DATABASE
                || kind() == StatementKind.DROP_DATABASE;
    }

    /** The database that a CREATE, ALTER or DROP DATABASE acts on. */
    public String namedDatabase() {
        return router().normal(
                        classified.names().isEmpty()
                                ? database
                                : decode(classified.names().get(0).name()));
    }

    /** The tables that it acts on, as {@link Classified#names} orders them. */
    public List<TableName> tables() {
        return tablesAsWritten().stream().map(router()::normal).toList();
    }

    public List<TableName> tablesAsWritten() {
        List<TableName> tables = new ArrayList<>();
        for (ObjectName name : isOnDatabase() ? List.<ObjectName>of() : classified.names()) {
            String written = name.database();
            tables.add(new TableName(written == null ? database : decode(written), decode(name.name())));
        }
        return tables;
    }

    /** The tables that it changes. The template of a CREATE TABLE ... LIKE is not among them. */
    public List<TableName> changedTables() {
        return kind() == StatementKind.CREATE_TABLE ? tables().subList(0, 1) : tables();
    }

    /** Whether it creates, changes or drops anything that the task covers. */
    public boolean changesSelection() {
        return changesCoveredName() || namesGhostOfShard();
    }

    /** Whether it is a DDL on the working copy of a shard, whose definition is followed although its rows are not. */
    private boolean namesGhostOfShard() {
        return !router().rules().merges().isEmpty()
                && kind().definesData()
                && tables().stream()
                        .anyMatch(name -> router().shardOfGhost(
                                        covered instanceof Coverage ? router().onSource(name) : name)
                                .isPresent());
    }

    private boolean changesCoveredName() {
        return switch (kind()) {
            case CREATE_DATABASE, ALTER_DATABASE, DROP_DATABASE -> covered.hasDatabase(namedDatabase());
            case CREATE_TABLE -> covered.has(tables().get(0));
            default -> kind().definesData() && tables().stream().anyMatch(covered::has);
        };
    }

    /** The text to keep on disk. A statement that is never applied loses its strings and numbers, which may be secrets. */
    public String withoutSecrets() {
        if (changesSelection()) {
            return text;
        }
        StringBuilder kept = new StringBuilder();
        int end = 0;
        for (Tokens in = classified.tokens(); !in.atEnd(); ) {
            Token token = in.next();
            boolean secret = token.type() == Token.Type.STRING
                    || token.keyword().startsWith("0X")
                    || (kind() == StatementKind.WRITE
                            && NUMBER.matcher(token.keyword()).matches());
            kept.append(token.start() > end ? " " : "")
                    .append(secret ? "''" : text.substring(token.start(), token.end()));
            end = token.end();
        }
        return kept.toString();
    }

    /** Whether it changes rows without row events. In row format, a CREATE ... SELECT is logged as a plain CREATE and rows. */
    public boolean isStatementFormatWrite() {
        return kind() == StatementKind.WRITE
                || (kind() == StatementKind.CREATE_TABLE && classified.createsFromQuery())
                // A query or DO that calls a function with side effects is logged as a SELECT of that function.
                || (kind() == StatementKind.OTHER && classified.tokens().sees("SELECT"));
    }

    /** Each word and quoted name except numbers, in lower case. They include every view and function that the statement uses. */
    public Set<String> words() {
        Set<String> words = new HashSet<>();
        for (Token token : classified.tokens().toList()) {
            if (token.isName() && !NUMBER.matcher(token.value()).matches()) {
                words.add(dialect().display(token.value(), settings.charset()).toLowerCase(Locale.ROOT));
            }
        }
        return words;
    }

    /** This statement with the target's names. {@code names} is what the task covers under those names. */
    public SourceStatement routed(TableSet names) {
        Routes routes = router().routes();
        if (routes.isEmpty() || !(isOnDatabase() || isOnTables())) {
            return new SourceStatement(parser, database, text, settings, names, false);
        }
        boolean recodes = !settings.charset().startsWith("utf8") && !isAscii(text + database + routes.lines());
        SourceStatement base = recodes ? inUtf8() : this;
        String session = isOnDatabase() && classified.names().isEmpty()
                ? router().onTarget(database)
                : routes.toTarget(router().normal(database)).orElse("");
        return new SourceStatement(
                parser,
                session,
                Renaming.of(base, router()::onTarget, router()::onTarget),
                base.settings,
                names,
                recodes && (!survivesUtf8() || asServersText().isPresent()));
    }

    private boolean isOnTables() {
        return !classified.names().isEmpty()
                && !EnumSet.of(StatementKind.PROGRAM, StatementKind.SAVEPOINT).contains(kind());
    }

    /** Whether routing to the target's names, which can convert the text to UTF-8, may have changed what its strings mean. */
    public boolean isLossy() {
        return lossy;
    }

    /** A statement with another text, and the same session settings. */
    public SourceStatement withText(String other) {
        return new SourceStatement(parser, database, other, settings, covered, lossy);
    }

    /** MySQL logs a CREATE ... SELECT with a START TRANSACTION at its end, which only a replica can run. */
    public SourceStatement withoutStartTransaction() {
        Tokens body = classified.body();
        if (kind() != StatementKind.CREATE_TABLE || !body.seek("START", "TRANSACTION")) {
            return this;
        }
        return withText(text.substring(0, body.peek(-2).start()).stripTrailing()
                + text.substring(body.peek(-1).end()));
    }

    /** The same statement as a utf8mb4 client would have sent it. */
    public SourceStatement inUtf8() {
        if (settings.charset().startsWith("utf8")) {
            return this;
        }
        byte[] bytes = text.getBytes(ISO_8859_1);
        if (!isAscii(text) && !settings.charset().equals("binary")) {
            bytes = dialect().toUtf8(settings.charset()).apply(bytes).orElse(bytes);
        }
        return new SourceStatement(parser, database, new String(bytes, ISO_8859_1), settings.inUtf8(), covered, lossy);
    }

    /** Whether {@link #inUtf8} keeps the meaning: the text is valid, and has no string that is meant as bytes. */
    public boolean survivesUtf8() {
        if (settings.charset().startsWith("utf8") || settings.charset().equals("binary") || isAscii(text)) {
            return true;
        }
        List<Token> tokens = classified.tokens().toList();
        return dialect()
                        .toUtf8(settings.charset())
                        .apply(text.getBytes(ISO_8859_1))
                        .isPresent()
                && (tokens.stream().allMatch(token -> token.type() != Token.Type.STRING || isAscii(token.value()))
                        || (tokens.stream().noneMatch(token -> token.keyword().matches("_.*|.*(BINARY|BLOB)|BYTE|BIT"))
                                && !classified.body().has("SET", "DEFAULT")));
    }

    /**
     * The same bytes read as UTF-8, if the server may have generated them. For a CREATE ... SELECT that is not atomic, MySQL logs
     * its own UTF-8 text under the client's character set, and only the layout of the text hints at that.
     */
    public Optional<SourceStatement> asServersText() {
        boolean may = dialect().mislabelsCreateSelect()
                && kind() == StatementKind.CREATE_TABLE
                && !settings.charset().startsWith("utf8")
                && !isAscii(text)
                && text.contains(" (\n  ")
                && Table.encode(Table.decode(text)).equals(text);
        return may ? Optional.of(parser.parse(database, text, settings.inUtf8())) : Optional.empty();
    }

    private static boolean isAscii(String bytes) {
        return US_ASCII.newEncoder().canEncode(bytes);
    }

    /** The collation that the source chooses, given {@code charset} and {@code collation} as written. Either may be empty. */
    public String collation(String charset, String collation, String inherited) {
        String named = Collations.canonical(collation);
        String of = Collations.canonical(charset);
        if (named.startsWith("uca")) { // MariaDB lets these go without their character set
            return (of.isEmpty() ? Collations.charsetOf(inherited) : of) + "_" + named;
        }
        if (!named.isEmpty() && !named.equals("default")) {
            return named;
        }
        if (of.equals("utf8mb4") && !settings.utf8mb4Collation().isEmpty()) {
            return settings.utf8mb4Collation();
        }
        return dialect().collations().defaultOf(of).orElse(inherited);
    }

    /** Decodes a piece of the text from the statement's character set. */
    public String decode(String bytes) {
        String name = dialect().display(bytes, settings.charset());
        if (name.indexOf('\uFFFD') >= 0) {
            throw new StopException(
                    StopCode.BINLOG_UNREADABLE,
                    "a name in the statement cannot be read as " + settings.charset() + ".");
        }
        return name;
    }

    /** The statement for a log. Strings may be passwords or data, so they are masked, and some kinds show no text. */
    @Override
    public String toString() {
        Tokens in = classified.tokens();
        switch (kind()) {
            case ACCOUNT, SERVER_OBJECT, OTHER -> {
                return (in.next().keyword() + " " + in.next().keyword()).strip() + " ...";
            }
            case WRITE -> {
                return in.next().keyword() + " on " + tables();
            }
            default -> {
                int end = kind() == StatementKind.PROGRAM
                        ? classified.body().peek(-1).end()
                        : text.length();
                StringBuilder summary = new StringBuilder();
                while (!in.atEnd() && in.peek().end() <= end && summary.length() < SUMMARY_LENGTH) {
                    boolean gap = !summary.isEmpty()
                            && in.peek().start() > in.peek(-1).end();
                    Token token = in.next();
                    summary.append(gap ? " " : "")
                            .append(
                                    token.type() == Token.Type.STRING
                                                    && !token.value().isEmpty()
                                            ? "'?'"
                                            : text.substring(token.start(), token.end()));
                }
                return dialect().display(summary.toString(), settings.charset()) + (in.atEnd() ? "" : " ...");
            }
        }
    }
}
