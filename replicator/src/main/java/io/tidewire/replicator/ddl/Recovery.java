package io.tidewire.replicator.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.schema.Entry;
import io.tidewire.replicator.schema.TableName;
import io.tidewire.replicator.source.SourceStatement;
import io.tidewire.replicator.state.DdlJournal;
import io.tidewire.replicator.target.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out whether a DDL whose answer was lost took effect. Its session is gone by then, since that held the task's
 * lock; but a TiDB job outlives its session.
 */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);
    private static final Set<String> FAILED_JOB = Set.of("rollback done", "cancelled");

    /** What to do about the DDL. */
    enum Verdict {
        TOOK_EFFECT,
        /** It did not take effect, or running it again changes nothing. */
        SEND_AGAIN,
        UNKNOWN
    }

    private final Target target;

    Recovery(Target target) {
        this.target = target;
    }

    /** A digest of the definitions of the statement's tables. A restart can move AUTO_INCREMENT, so that is left out. */
    String fingerprint(SourceStatement statement) {
        String definitions = statement.tables().stream()
                .map(name -> target.catalog()
                        .entry(name)
                        .map(entry -> entry.kind() == Entry.Kind.VIEW
                                ? "view"
                                : target.catalog().definition(entry))
                        .orElse("absent"))
                .collect(joining("\0"));
        return UUID.nameUUIDFromBytes(
                        definitions.replaceAll(" AUTO_INCREMENT=\\d+", "").getBytes(ISO_8859_1))
                .toString();
    }

    Verdict judge(SourceStatement statement, DdlJournal.Attempt attempt) {
        List<String> jobs = target.isTidb() ? awaitJobs(attempt.marker()) : List.of();
        boolean repeatable = switch (statement.kind()) {
            case CREATE_TABLE, ALTER_TABLE, CHANGE_INDEX, RENAME_TABLE, DEFINE_SEQUENCE -> false;
            default -> true;
        };
        if (repeatable) {
            return Verdict.SEND_AGAIN;
        }
        if (jobs.contains("synced") || !fingerprint(statement).equals(attempt.fingerprint())) {
            return Verdict.TOOK_EFFECT;
        }
        return target.isTidb() || !mayBeSwap(statement) ? Verdict.SEND_AGAIN : Verdict.UNKNOWN;
    }

    /** Whether the statement could move data and yet leave every definition as it was. */
    private static boolean mayBeSwap(SourceStatement statement) {
        if (statement.kind() == StatementKind.RENAME_TABLE) {
            List<TableName> names = statement.tables();
            // Each name is then left as often as it is taken.
            Map<TableName, Integer> balance = new HashMap<>();
            IntStream.range(0, names.size())
                    .forEach(i -> balance.merge(names.get(i), i % 2 == 0 ? -1 : 1, Integer::sum));
            return balance.values().stream().allMatch(count -> count == 0);
        }
        if (statement.kind() != StatementKind.ALTER_TABLE) {
            return false;
        }
        Tokens body = statement.classified().body();
        return body.has("EXCHANGE", "PARTITION")
                || (body.items().size() > 1 && (body.has("CHANGE") || body.has("RENAME", "COLUMN")));
    }

    /** The final states of the jobs that carry the marker. */
    private List<String> awaitJobs(String marker) {
        for (int polls = 0; ; polls++) {
            List<String> states = target
                    .session()
                    .query(
                            "SELECT STATE, JOB_TYPE FROM information_schema.DDL_JOBS WHERE QUERY LIKE ?",
                            "%" + marker + "%")
                    .stream()
                    .filter(job -> !job.text(1).contains("subjob"))
                    .map(job -> job.text(0))
                    .toList();
            if (states.stream().allMatch(state -> state.equals("synced") || FAILED_JOB.contains(state))) {
                return states;
            }
            if (polls % 60 == 0) {
                LOG.info("Waiting for TiDB to end the DDL job marked {}, which is {}", marker, states);
            }
            target.session().row("SELECT SLEEP(1)");
        }
    }
}
