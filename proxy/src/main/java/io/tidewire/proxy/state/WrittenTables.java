package io.tidewire.proxy.state;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tidewire.core.sql.Classified;
import io.tidewire.core.sql.Classifier;
import io.tidewire.core.sql.Lexer;
import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Syntax;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The tables that sessions may have written, by name alone and in lower case. Thread-safe. */
public final class WrittenTables {
    /** Stands for statements whose tables are not known. */
    private static final String ANY = "*";

    private static final int MOST = 2_000;
    private static final Set<String> NEVER_WRITE = Set.of(
            "",
            "SELECT",
            "(",
            "SET",
            "SHOW",
            "USE",
            "BEGIN",
            "START",
            "COMMIT",
            "ROLLBACK",
            "SAVEPOINT",
            "RELEASE",
            "DO",
            "KILL",
            "PREPARE",
            "DEALLOCATE");

    private final Set<String> names = ConcurrentHashMap.newKeySet();

    /** {@code sql} is null if the proxy has not seen the whole request. */
    public void add(@Nullable String sql, Syntax syntax) {
        if (sql == null) {
            names.add(ANY);
            return;
        }
        for (String statement : Lexer.statements(sql, syntax)) {
            Classified classified = Classifier.classify(statement, syntax);
            if (classified.kind() == StatementKind.WRITE) {
                classified
                        .names()
                        .forEach(table -> names.add(
                                names.size() < MOST && US_ASCII.newEncoder().canEncode(table.name())
                                        ? table.name().toLowerCase(Locale.ROOT)
                                        : ANY));
            } else if (!NEVER_WRITE.contains(classified.tokens().peek().keyword())) {
                names.add(ANY);
            }
        }
    }

    /** Empty if any table may have been written. */
    public Optional<Set<String>> names() {
        return Optional.of(Set.copyOf(names)).filter(all -> !all.contains(ANY));
    }
}
