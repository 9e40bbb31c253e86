package io.tidewire.replicator.mysql.sink.ddl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.tidewire.core.sql.StatementKind;
import io.tidewire.core.sql.Tokens;
import io.tidewire.replicator.model.change.SourceStatement;
import io.tidewire.replicator.model.change.SqlEditor;
import io.tidewire.replicator.model.schema.Database;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.ServerError;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.flavor.ResultRow;
import io.tidewire.replicator.mysql.sink.state.DdlJournal;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records what a DDL is about to change, and uses that record to tell whether a DDL whose answer was lost took effect. */
final class DdlRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(DdlRecovery.class);
    private static final int SAMPLED_ROWS = 100;

    /** What to do about the DDL. */
    enum Verdict {
        TOOK_EFFECT,
        /** The DDL did not take effect, or it changes nothing. */
        SEND_AGAIN,
        UNKNOWN;

        void log(Object statement) {
            if (this != UNKNOWN) {
                LOG.info(
                        "The answer to this DDL was lost, and it {}: {}",
                        this == TOOK_EFFECT ? "had taken effect" : "is safe to send again",
                        statement);
            }
        }
    }

    private final Session target;
    private final Catalog catalog;

    /** Whether table ids can prove the outcome of any DDL on tables. Otherwise each kind of statement needs its own evidence. */
    private final boolean byTableIds;

    private final DdlJobs jobs;
    private final String witness;

    DdlRecovery(Session target, String task) {
        catalog = new Catalog(target);
        byTableIds = target.flavor().showsTableIds();
        this.target = target;
        jobs = new DdlJobs(target);
        witness = "witness_"
                + UUID.nameUUIDFromBytes(task.getBytes(UTF_8)).toString().replace("-", "") + "_";
    }

    DdlJournal.Sending before(SourceStatement statement) {
        return new DdlJournal.Sending("tidewire " + UUID.randomUUID(), fingerprint(statement), evidence(statement));
    }

    /**
     * Unchanged definitions prove nothing if tables have swapped names. But a RENAME of several tables is atomic, so it is
     * extended to rename an empty witness table of ours too.
     */
    Step witnessed(Step step, SourceStatement statement, DdlJournal.Sending sending) {
        if (!needsWitness(statement)) {
            return step;
        }
        String side = sending.evidence();
        return step.withText(
                new SqlEditor(statement).render() + ", " + witness(side).quoted() + " TO "
                        + witness(side.equals("a") ? "b" : "a").quoted());
    }

    private boolean needsWitness(SourceStatement statement) {
        return !byTableIds
                && statement.kind() == StatementKind.RENAME_TABLE
                && statement.tables().size() > 2;
    }

    private TableName witness(String side) {
        return new TableName("tidewire", witness + side);
    }

    /** A digest of the definitions of the statement's tables. A restart can move AUTO_INCREMENT, so that is left out. */
    private String fingerprint(SourceStatement statement) {
        String definitions = statement.tables().stream()
                .map(name -> catalog.entry(name)
                        .map(entry -> entry.kind() == Entry.Kind.VIEW ? "view" : catalog.definition(entry))
                        .orElse("absent"))
                .collect(joining("\0"));
        return digest(definitions.replaceAll(" AUTO_INCREMENT=\\d+", ""));
    }

    private static String digest(String bytes) {
        return UUID.nameUUIDFromBytes(bytes.getBytes(ISO_8859_1)).toString();
    }

    /** A record of what the statement changes that no table definition shows. */
    private String evidence(SourceStatement statement) {

        if (byTableIds && !statement.isOnDatabase()) { // A table's number moves with its rows.
            return digest(statement.tables().stream()
                    .map(name -> target.flavor().tableId(target, name))
                    .collect(joining(",")));
        }
        if (needsWitness(statement)) {
            if (catalog.entry(witness("b")).isPresent()) {
                return "b";
            }
            if (catalog.entry(witness("a")).isEmpty()) {
                target.execute("CREATE TABLE " + witness("a").quoted() + " (n INT PRIMARY KEY) ENGINE=InnoDB");
            }
            return "a";
        }
        if (statement.isOnDatabase()) {
            return catalog.database(statement.namedDatabase())
                    .map(Database::collation)
                    .orElse("absent");
        }
        List<TableName> tables = statement.tables();
        if (tables.isEmpty()
                || !tables.stream().allMatch(name -> catalog.entry(name).isPresent())) {
            return "";
        }
        Tokens exchange = statement.classified().body();
        if (statement.kind() == StatementKind.ALTER_TABLE && exchange.seek("EXCHANGE", "PARTITION")) {
            String partition =
                    " PARTITION (" + Sql.name(statement.decode(exchange.next().value())) + ")";
            return sample(tables.get(0), partition) + " " + sample(tables.get(1), "");
        }
        return switch (statement.kind()) {
            case TRUNCATE_TABLE -> catalog.hasRows(tables.get(0)) ? "rows" : "empty" + innodbId(tables.get(0));
            case DEFINE_VIEW ->
                digest(catalog.definition(catalog.entry(tables.get(0)).orElseThrow()));
            default -> "";
        };
    }

    /** TRUNCATE gives a table a new InnoDB id, which an account with the PROCESS privilege can see. */
    private String innodbId(TableName table) {
        try {
            return target.flavor().tableId(target, table);
        } catch (ServerError denied) {
            return "";
        }
    }

    /** A digest of the first rows, which shows afterwards whether EXCHANGE PARTITION has moved them. */
    private String sample(TableName table, String partition) {
        String values = catalog.columns(table).stream()
                .map(column -> "CRC32(" + Sql.name(column.name()) + ")")
                .collect(joining(", "));
        List<ResultRow> rows = target.query(
                "SELECT " + values + " FROM " + table.quoted() + partition + " USE INDEX () LIMIT " + SAMPLED_ROWS);
        return rows.isEmpty()
                ? "empty"
                : digest(rows.stream()
                        .map(row -> Arrays.deepToString(row.cells()))
                        .collect(joining()));
    }

    /** Whether a statement that TiDB answered with an error has left a job that may still take effect, or already has. */
    boolean mayTakeEffect(SourceStatement statement, DdlJournal.Sending sending) {
        if (!jobs.showsQueries()) {
            return jobs.isUnfinished(sending.marker(), namesOf(statement))
                    || examine(statement, sending) != Verdict.SEND_AGAIN;
        }
        List<DdlJobs.Job> found = jobs.of(sending.marker());
        return !found.isEmpty()
                && (!found.stream().allMatch(DdlJobs.Job::failed) || examine(statement, sending) != Verdict.SEND_AGAIN);
    }

    /** Waits until the earlier attempt can no longer run, and then examines the target. */
    Verdict judge(SourceStatement statement, DdlJournal.Sending sending) {
        jobs.await(sending.marker(), namesOf(statement));
        List<DdlJobs.Job> ended = jobs.of(sending.marker());
        if (ended.stream().anyMatch(DdlJobs.Job::succeeded)) {
            return ended.stream().allMatch(DdlJobs.Job::succeeded) ? Verdict.TOOK_EFFECT : Verdict.UNKNOWN;
        }
        // After a crash, TiDB can run a job whose change it has already stored, and then logs it as cancelled.
        Verdict seen = examine(statement, sending);
        boolean hasStages =
                statement.kind() == StatementKind.ALTER_TABLE || statement.kind() == StatementKind.CHANGE_INDEX;
        return seen == Verdict.TOOK_EFFECT && hasStages && !ended.isEmpty() ? Verdict.UNKNOWN : seen;
    }

    private static List<TableName> namesOf(SourceStatement statement) {
        return statement.isOnDatabase() ? List.of(TableName.ofDatabase(statement.namedDatabase())) : statement.tables();
    }

    private Verdict examine(SourceStatement statement, DdlJournal.Sending sending) {
        boolean redefined = !fingerprint(statement).equals(sending.fingerprint());
        String then = sending.evidence();
        String now = then.isEmpty() ? "" : evidence(statement);
        if (then.contains(" ")) {
            return judgeExchange(then.split(" ", 2), now);
        }
        if (!now.equals(then)) {
            return Verdict.TOOK_EFFECT;
        }
        if (redefined) {
            // If the witness has not moved, a server whose RENAME is not crash-safe has stopped half-way.
            return needsWitness(statement) && !then.isEmpty() ? Verdict.UNKNOWN : Verdict.TOOK_EFFECT;
        }
        return byTableIds || !then.isEmpty() || !mayBeSwap(statement) ? Verdict.SEND_AGAIN : Verdict.UNKNOWN;
    }

    private static Verdict judgeExchange(String[] then, String now) {
        if (then[0].equals(then[1])) {
            return then[0].equals("empty") ? Verdict.SEND_AGAIN : Verdict.UNKNOWN;
        }
        if (now.equals(then[1] + " " + then[0])) {
            return Verdict.TOOK_EFFECT;
        }
        return now.equals(then[0] + " " + then[1]) ? Verdict.SEND_AGAIN : Verdict.UNKNOWN;
    }

    /** Whether the statement could change rows and yet leave every definition as it was. */
    private static boolean mayBeSwap(SourceStatement statement) {
        Tokens body = statement.classified().body();
        return statement.kind() == StatementKind.RENAME_TABLE
                ? statement.tables().size() > 2
                : statement.kind() == StatementKind.ALTER_TABLE
                        && (body.has("EXCHANGE", "PARTITION")
                                || (body.items().size() > 1 && (body.has("CHANGE") || body.has("RENAME", "COLUMN"))));
    }
}
