package io.tidewire.proxy.ddl;

import io.tidewire.core.sql.Syntax;
import io.tidewire.proxy.wire.Fields;
import io.tidewire.proxy.wire.Identity;
import io.tidewire.proxy.wire.Ok;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What a session's statements mean: its account, database, temporary tables and named statements. Not thread-safe. */
public final class Scope {
    private static final int MOST_TEMPORARY_TABLES = 1_000;
    private static final int MOST_NAMED_STATEMENTS = 1_000;

    /** A prepared statement keeps the database in which it was prepared. */
    private record Named(
            Step.Definition definition, @Nullable String database) {}

    private final Syntax server;
    private final String user;
    private final Set<Subject> temporary = new HashSet<>();
    private final Map<String, Named> named = new HashMap<>();

    /** Null where a request that failed part-way has left it in doubt. */
    private @Nullable String database;

    private String charset;
    private int modes;
    private Recognizer recognizer;
    private boolean locksTables;

    public Scope(Syntax server, Identity identity) {
        this.server = server;
        user = identity.user();
        database = identity.database();
        charset = identity.awkwardCharset();
        recognizer = new Recognizer(server.overBytes(charset));
    }

    private Scope(Scope other) {
        server = other.server;
        user = other.user;
        database = other.database;
        charset = other.charset;
        recognizer = other.recognizer;
        temporary.addAll(other.temporary);
        named.putAll(other.named);
    }

    /** Reads SQL under the session's last known status flags. */
    public Request read(Fields sql, boolean whole, int status) {
        if ((status & Ok.MODES) != modes) {
            modes = status & Ok.MODES;
            recognizer = new Recognizer(server.overBytes(charset)
                    .withModes((modes & Ok.ANSI_QUOTES) != 0, (modes & Ok.NO_BACKSLASH_ESCAPES) != 0));
        }
        return recognizer.read(sql, whole);
    }

    public @Nullable String database() {
        return database;
    }

    public void use(String name) {
        database = name;
    }

    /** Whether it may be under LOCK TABLES. */
    public boolean locksTables() {
        return locksTables;
    }

    /** After COM_RESET_CONNECTION, which keeps the database. */
    public void reset() {
        temporary.clear();
        named.clear();
        locksTables = false;
    }

    /** The DDL that a request would run now in the given database, if any. */
    public @Nullable Ddl ddlOf(Request request, @Nullable String in) {
        Scope ahead = new Scope(this);
        ahead.database = in;
        List<Step> steps = new ArrayList<>();
        Set<Subject> subjects = new LinkedHashSet<>();
        List<String> key = new ArrayList<>(List.of(user));
        boolean comparable = request.digest() != null;
        for (Step step : request.steps()) {
            Named ddl = ahead.resolve(step);
            if (ddl != null) {
                List<Subject> all = Subject.of(ddl.definition(), ddl.database());
                List<Subject> shared = IntStream.range(0, all.size())
                        .filter(i -> !ahead.isTemporary(ddl.definition(), all, i))
                        .mapToObj(all::get)
                        .toList();
                subjects.addAll(shared);
                comparable &= shared.size() == all.size() && ddl.database() != null;
                key.addAll(
                        List.of(String.valueOf(ddl.database()), ddl.definition().digest()));
            }
            steps.add(ddl == null ? step : ddl.definition());
            ahead.apply(step);
        }
        if (key.size() == 1) {
            return null;
        }
        if (steps.size() > 1) {
            key.addAll(List.of(String.valueOf(in), String.valueOf(request.digest())));
        }
        return new Ddl(steps, List.copyOf(subjects), comparable ? key : null);
    }

    private @Nullable Named resolve(Step step) {
        if (step instanceof Step.Execute execute) {
            return named.get(execute.name());
        }
        return step instanceof Step.Definition definition ? new Named(definition, database) : null;
    }

    /** Of the subjects in the order written. A new name is temporary if the old one is. */
    private boolean isTemporary(Step.Definition definition, List<Subject> subjects, int index) {
        IntPredicate hidden = i -> temporary.stream().anyMatch(subjects.get(i)::overlaps);
        return switch (definition.kind()) {
            case CREATE_TEMPORARY, DROP_TEMPORARY -> true;
            case CREATE_TABLE -> index > 0 && hidden.test(index);
            case ALTER_TABLE, RENAME_TABLE -> hidden.test(index - index % 2);
            case CHANGE_INDEX, TRUNCATE_TABLE, DROP_TABLE -> hidden.test(index);
            default -> false;
        };
    }

    /** Takes note of a request that has ended, after so many results. */
    public void ran(Request request, int results, boolean failed) {
        List<Step> steps = request.steps();
        // A procedure has any number of results, so they do not tell which statement failed.
        if (failed
                && results > 0
                && steps.contains(Step.Plain.UNTIMED)
                && steps.stream().anyMatch(Step.Use.class::isInstance)) {
            steps.forEach(this::apply);
            database = null;
            return;
        }
        steps.subList(0, failed ? Math.min(results, steps.size()) : steps.size())
                .forEach(this::apply);
    }

    private void apply(Step step) {
        Named ddl = resolve(step);
        if (ddl != null) {
            trackTemporary(ddl.definition(), Subject.of(ddl.definition(), ddl.database()));
        } else if (step instanceof Step.Use use) {
            database = use.database();
        } else if (step instanceof Step.Setting setting && setting.charset() != null) {
            charset = setting.charset();
            modes = -1;
        } else if (step instanceof Step.Prepare prepare) {
            named.remove(prepare.name());
            if (prepare.definition() != null && named.size() < MOST_NAMED_STATEMENTS) {
                named.put(prepare.name(), new Named(prepare.definition(), database));
            }
        } else if (step == Step.Plain.LOCK_TABLES || step == Step.Plain.UNLOCK_TABLES) {
            locksTables = step == Step.Plain.LOCK_TABLES;
        }
    }

    private void trackTemporary(Step.Definition definition, List<Subject> subjects) {
        switch (definition.kind()) {
            case CREATE_TEMPORARY -> temporary.addAll(subjects);
            case DROP_TEMPORARY, DROP_TABLE -> subjects.forEach(temporary::remove);
            case RENAME_TABLE, ALTER_TABLE -> {
                for (int i = 0; i + 1 < subjects.size(); i += 2) {
                    if (temporary.remove(subjects.get(i))) {
                        temporary.add(subjects.get(i + 1));
                    }
                }
            }
            default -> {}
        }
        if (temporary.size() > MOST_TEMPORARY_TABLES) {
            temporary.clear();
            temporary.add(new Subject(null, null));
        }
    }
}
