package io.tidewire.proxy.ddl;

import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Asks the server whether a DDL is the retry of one that this proxy does not know: the original went through another proxy, through
 * this one before a restart, or over a backend connection that broke. If the original is running, the search waits for it and finds
 * out whether it took effect: from its job on TiDB, and otherwise from its tables' definitions.
 */
public final class OriginalSearch {
    private static final int INTERRUPTED = 1317;
    private static final Set<Integer> NO_SUCH_OBJECT = Set.of(1049, 1146);
    private static final Pattern ID_COUNTER =
            Pattern.compile(" (/\\*T!\\[auto_rand_base] AUTO_RANDOM_BASE=\\d+ \\*/|AUTO_INCREMENT=\\d+)");

    /** How a search ends. */
    public enum Result {
        /** No original was running, or it has changed nothing. The client gets the server's own answer to its statement. */
        FORWARD,
        TOOK_EFFECT,
        /** The original has ended, and a second run could change the tables again. */
        UNKNOWN,
        /** The original is running, and the request has other statements whose results cannot be reproduced. */
        NOT_JOINABLE,
        KILLED
    }

    /** The session that the search is for. */
    public interface Listener {
        /** The original is running, and the search will wait for it. */
        void onFound();

        void onResult(Result result);
    }

    private final ServerQueries server;
    private final DdlRequest ddl;
    private final DdlRegistry registry;
    private final DdlRegistry.Attempt attempt;
    private final Listener listener;

    /** The tables' definitions from before the original took effect, as far as is known. */
    private @Nullable String before;

    /** Whether the original cannot have taken effect without showing in the definitions since {@link #before}. */
    private boolean beforeIsCertain;

    private boolean sawOtherDdl;
    private boolean tidb;

    public OriginalSearch(
            ServerQueries server,
            DdlRequest ddl,
            DdlRegistry registry,
            DdlRegistry.Attempt attempt,
            Listener listener) {
        this.server = server;
        this.ddl = ddl;
        this.registry = registry;
        this.attempt = attempt;
        this.listener = listener;
    }

    /** TiDB's server-version setting can hide its name from the greeting, but only TiDB runs the comment in this query. */
    public void start(boolean greetsAsTidb) {
        if (greetsAsTidb) {
            firstLook(true);
        } else {
            server.query(
                    "SELECT 0 /*T! + 1 */ LIMIT 1",
                    answer -> firstLook(answer.rows().equals(List.of(List.of("1")))));
        }
    }

    private RunningStatements running() {
        return new RunningStatements(server, ddl, tidb);
    }

    private void firstLook(boolean isTidb) {
        tidb = isTidb;
        before = registry.definitionsBefore(attempt);
        beforeIsCertain = before != null;
        running().look(sighting -> {
            sawOtherDdl = sighting.other;
            if (!sighting.running || sighting.superseded) {
                withoutOriginal();
            } else if (!ddl.isJoinable()) {
                listener.onResult(Result.NOT_JOINABLE);
            } else {
                listener.onFound();
                readDefinitions(now -> {
                    before = before == null ? now : before;
                    follow(sighting.job);
                });
            }
        });
    }

    /** Notes the definitions, by which a retry can be judged if the backend connection breaks during this DDL. */
    private void withoutOriginal() {
        if (!ddl.mayRepeatSilently() || !ddl.isJoinable()) {
            listener.onResult(Result.FORWARD);
            return;
        }
        readDefinitions(now -> {
            boolean changed = before != null && now != null && !before.equals(now) && !isDisturbed();
            registry.noteDefinitions(attempt, isDisturbed() ? null : now);
            listener.onResult(changed ? Result.TOOK_EFFECT : Result.FORWARD);
        });
    }

    private boolean isDisturbed() {
        return sawOtherDdl || registry.hasCompany(attempt);
    }

    private void follow(long job) {
        if (job != 0) {
            running().stateOf(job, state -> {
                switch (state) {
                    case RUNNING -> pause(job);
                    case SUCCEEDED -> listener.onResult(Result.TOOK_EFFECT);
                    case FAILED -> listener.onResult(Result.FORWARD);
                    case UNLISTED -> follow(0);
                }
            });
            return;
        }
        running().look(sighting -> {
            sawOtherDdl |= sighting.other || registry.hasCompany(attempt);
            if (sighting.running) {
                beforeIsCertain |= !tidb; // A session of TiDB also vanishes from the list when its node freezes.
                pause(sighting.job);
            } else {
                beforeIsCertain &= !sighting.incomplete;
                readDefinitions(after -> listener.onResult(judge(after)));
            }
        });
    }

    /** Waits on the server, so that a KILL QUERY from anywhere ends the wait. An interrupted SLEEP gives 1. */
    private void pause(long job) {
        server.query("SELECT SLEEP(0.2) LIMIT 1", answer -> {
            if (answer.errorCode() == INTERRUPTED || answer.rows().equals(List.of(List.of("1")))) {
                listener.onResult(Result.KILLED);
            } else if (answer.errorCode() != 0) {
                listener.onResult(Result.UNKNOWN);
            } else {
                follow(job);
            }
        });
    }

    private Result judge(@Nullable String after) {
        boolean comparable = before != null && after != null;
        if (comparable && !Objects.equals(before, after) && !isDisturbed()) {
            return Result.TOOK_EFFECT;
        }
        boolean changedNothing = comparable && Objects.equals(before, after) && beforeIsCertain && !ddl.maySwap();
        return changedNothing || !ddl.mayRepeatSilently() ? Result.FORWARD : Result.UNKNOWN;
    }

    /** Gives null if a definition cannot be read. */
    private void readDefinitions(Consumer<@Nullable String> then) {
        ddl.definitionQueries()
                .ifPresentOrElse(
                        queries -> readNext(queries.iterator(), new StringBuilder(), then), () -> then.accept(null));
    }

    private void readNext(Iterator<String> queries, StringBuilder read, Consumer<@Nullable String> then) {
        if (!queries.hasNext()) {
            then.accept(StatementDigest.hash(ID_COUNTER.matcher(read).replaceAll("")));
            return;
        }
        server.query(queries.next(), answer -> {
            if (answer.errorCode() == 0 || NO_SUCH_OBJECT.contains(answer.errorCode())) {
                readNext(queries, read.append(answer.rows()), then);
            } else {
                then.accept(null);
            }
        });
    }
}
