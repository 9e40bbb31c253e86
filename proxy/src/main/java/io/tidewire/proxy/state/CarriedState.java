package io.tidewire.proxy.state;

import io.tidewire.proxy.routing.Obstacle;
import io.tidewire.proxy.wire.Response;
import io.tidewire.proxy.wire.ResultCapture;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a session has set up on its server, as far as its statements show it. It has the names of the variables, whose
 * values {@link SessionValues} reads when the session moves. Not thread-safe.
 */
public final class CarriedState {
    /** These stand for SET NAMES and SET ROLE among the variables. */
    static final String NAMES = "#names";

    static final String ROLE = "#role";

    /** Of user variables, named locks and statements of PREPARE, each. */
    private static final int MOST_NAMES = 1_000;

    /** {@code sql} is a SET that has the same effect in another session, if there is one. */
    record Setting(@Nullable String sql, boolean isDefault) {}

    /** {@code sql} is the whole PREPARE, or null if it took its text from a variable. */
    record TextStatement(@Nullable String sql, String database) {}

    /**
     * The SET statements that give another session the same settings, except for autocommit.
     *
     * @param complete false if some setting cannot be repeated
     */
    public record Settings(List<String> statements, boolean complete) {}

    public final CarriedStatements statements = new CarriedStatements();
    final Map<String, Setting> variables = new LinkedHashMap<>();
    final Set<String> userVariables = new LinkedHashSet<>();
    final Map<String, TextStatement> textPrepared = new LinkedHashMap<>();
    final List<String> locks = new ArrayList<>();
    int handlers;

    /** Whether a SET TRANSACTION waits for the transaction that it applies to. */
    boolean nextTransactionIsSet;

    private boolean overflowed;
    private String database = "";
    private @Nullable Settings settings;

    /**
     * Takes in a request that has run.
     *
     * @param result its rows, if it {@linkplain StateChanges#takesLock takes a lock}
     */
    public void ran(StateChanges request, Response response, @Nullable ResultCapture result, String inDatabase) {
        nextTransactionIsSet &= !request.changes.isEmpty();
        if (request.equals(StateChanges.NONE)) {
            return;
        }
        database = inDatabase;
        request.userVariables.forEach(name -> {
            if (userVariables.contains(name) || hasRoom(userVariables.size())) {
                userVariables.add(name);
            }
        });
        boolean missedLock = request.takesLock()
                && result != null
                && Stream.of("[[0]]", "[[null]]").anyMatch(result.rows().toString()::equals);
        request.changes.stream()
                .filter(change -> (response.error() == null || change.statement() < response.results())
                        && !(change.takesLock() && missedLock))
                .forEach(change -> change.effect().accept(this));
    }

    private boolean hasRoom(int size) {
        overflowed |= size >= MOST_NAMES;
        return size < MOST_NAMES;
    }

    void lock(String name) {
        if (hasRoom(locks.size())) {
            locks.add(name);
        }
    }

    void prepare(String name, @Nullable String sql) {
        textPrepared.remove(name);
        if (hasRoom(textPrepared.size())) {
            textPrepared.put(name, new TextStatement(sql == null || sql.length() > 16 << 10 ? null : sql, database));
        }
    }

    /** Autocommit and the session trackers are left out: the first is always carried, and the others are not offered. */
    void set(String name, @Nullable String sql, boolean isDefault) {
        if (!name.equals("autocommit") && !name.startsWith("session_track_")) {
            variables.remove(name);
            variables.put(name, new Setting(sql, isDefault));
            settings = null;
        }
    }

    public Settings settings() {
        if (settings == null) {
            List<String> known = variables.values().stream()
                    .map(Setting::sql)
                    .filter(Objects::nonNull)
                    .toList();
            settings = new Settings(known, known.size() == variables.size());
        }
        return settings;
    }

    /** What the session holds that cannot be carried, if anything. */
    public Optional<Obstacle> obstacle() {
        if (nextTransactionIsSet) {
            return Optional.of(new Obstacle(
                    Obstacle.Kind.TRANSACTION, "has run SET TRANSACTION for a transaction that has yet to begin"));
        } else if (!locks.isEmpty()) {
            return Optional.of(new Obstacle(Obstacle.Kind.LOCK, "holds a named lock"));
        } else if (handlers > 0) {
            return Optional.of(new Obstacle(Obstacle.Kind.CURSOR, "has an open HANDLER"));
        } else if (textPrepared.values().stream().anyMatch(prepared -> prepared.sql() == null)) {
            return Optional.of(new Obstacle(
                    Obstacle.Kind.STATE, "has run a PREPARE whose text came from a variable, or is above 16 KB"));
        }
        return overflowed || !statements.areAllKept()
                ? Optional.of(new Obstacle(
                        Obstacle.Kind.STATE,
                        "has more user variables, locks or prepared statements than the proxy keeps"))
                : Optional.empty();
    }
}
