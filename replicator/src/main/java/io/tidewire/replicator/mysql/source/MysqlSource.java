package io.tidewire.replicator.mysql.source;

import static java.util.stream.Collectors.toMap;

import io.tidewire.replicator.model.api.ChangeSource;
import io.tidewire.replicator.model.api.RangeJudge;
import io.tidewire.replicator.model.api.SchemaHistory;
import io.tidewire.replicator.model.api.SourceReader;
import io.tidewire.replicator.model.change.LeftOut;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.change.Row;
import io.tidewire.replicator.model.change.StatementParser;
import io.tidewire.replicator.model.change.Transaction;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.KeyRange;
import io.tidewire.replicator.model.schema.Sql;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.KeyOrder;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.source.binlog.BinlogReader;
import io.tidewire.replicator.mysql.source.binlog.RowDecoder;
import io.tidewire.replicator.mysql.source.binlog.XaSearch;
import io.tidewire.replicator.mysql.source.filter.RowFilter;
import io.tidewire.replicator.mysql.source.filter.TextTests;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A MySQL or MariaDB server as the source of a task. */
public final class MysqlSource implements ChangeSource, RangeJudge {
    private static final Logger LOG = LoggerFactory.getLogger(MysqlSource.class);
    private static final Pattern BETWEEN_TRANSACTIONS = Pattern.compile(
            "(?i)(Anonymous_)?Gtid.*|Rotate|Stop|Format_desc|Previous_gtids|Binlog_checkpoint|Start_encryption");

    /** What the current source server reported at its last login. */
    private record Login(SourceServer server, StatementParser parser, long clockAheadSeconds) {}

    private final Clock clock;
    private volatile Login login;
    private final TextTests texts;

    /** {@code session} is connected to {@code url}. */
    public MysqlSource(ServerUrl url, Session session, Selection selection, Rules rules, Clock clock) {
        this.clock = clock;
        texts = new TextTests(this::server, clock);
        login = logIn(url, session, selection, rules, clock);
    }

    private static Login logIn(ServerUrl url, Session session, Selection selection, Rules rules, Clock clock) {
        SourceServer server = new SourceServer(url, session);
        return new Login(
                server,
                server.parser(selection, rules),
                session.row("SELECT UNIX_TIMESTAMP()").number(0) - clock.now().getEpochSecond());
    }

    public SourceServer server() {
        return login.server();
    }

    @Override
    public StatementParser parser() {
        return login.parser();
    }

    @Override
    public String release() {
        return server().flavor().release();
    }

    @Override
    public long clockAheadSeconds() {
        return login.clockAheadSeconds();
    }

    private <T> T ask(Function<Session, T> question) {
        try (Session session = server().connect()) {
            return question.apply(session);
        }
    }

    @Override
    public Position end() {
        return ask(session -> new Catalog(session).binlogEnd());
    }

    @Override
    public Position locate(StartingPoint point) {
        return ask(session -> {
            session.doing("looking for --start-at in its binlog");
            Position given = point.on(session.flavor().identity());
            String gtids = given.gtids();
            if (gtids != null
                    && (new Catalog(session).binlogEnd().gtids() == null
                            || !session.flavor().readsGtids(gtids))) {
                throw new StopException(
                        StopCode.START_POSITION, "The source has no such GTIDs as --start-at names. Give FILE:OFFSET.");
            }
            Position position = gtids == null ? inFile(session, given) : given;
            FailoverCheck.problem(session, position).ifPresent(problem -> {
                throw new StopException(
                        StopCode.START_POSITION, "The task cannot start at " + point.text() + ": " + problem);
            });
            return position;
        });
    }

    @Override
    public Position locateReplayEnd(StartingPoint point) {
        // DM can stop inside a transaction. To replay for longer than needed does no harm.
        boolean untilNow = point.equals(StartingPoint.NOW)
                || ask(session -> {
                    session.doing("looking for --replay-until in its binlog");
                    Position given = point.on(session.flavor().identity());
                    return given.gtids() == null && isInsideTransaction(session, given);
                });
        return untilNow ? end() : locate(point);
    }

    private static boolean isInsideTransaction(Session session, Position place) {
        return session.first("SHOW BINLOG EVENTS IN " + Sql.text(place.file()) + " FROM " + place.offset() + " LIMIT 1")
                .filter(next -> !BETWEEN_TRANSACTIONS.matcher(next.text(2)).matches())
                .isPresent();
    }

    private static Position inFile(Session session, Position place) {
        if (isInsideTransaction(session, place)) {
            throw new StopException(StopCode.START_POSITION, "--start-at " + place + " lies inside a transaction.");
        }
        return session.flavor()
                .gtidsAt(session, place.file(), place.offset())
                .map(place::withGtids)
                .orElse(place);
    }

    @Override
    public Optional<String> problemResumingAt(Position position) {
        return ask(session -> FailoverCheck.problem(session, position));
    }

    @Override
    public Optional<String> reconnect(Position position) {
        return ask(session -> {
            SourceChecks.requireBinlog(session);
            SourceChecks.requireAllLogged(session);
            Optional<String> problem = FailoverCheck.problem(session, position);
            if (problem.isEmpty()) {
                login = logIn(server().url(), session, router().selection(), router().rules(), clock);
                if (!session.flavor().identity().equals(position.server())) {
                    LOG.info(
                            "The source is now {}, in place of {}, and has all up to {}",
                            session.flavor().identity(),
                            position.server(),
                            position);
                }
            }
            return problem;
        });
    }

    @Override
    public ChangeSource.Stream read(Position from, Runnable beforeWaiting) {
        Login now = login;
        return new BinlogReader(now.server(), now.parser(), from, beforeWaiting, clock);
    }

    @Override
    public Optional<Transaction> prepareOf(Transaction commit) {
        LOG.info("Searching the source's earlier binlog for the rows of the XA transaction {}", commit.xid());
        return XaSearch.prepareOf(this, commit, ask(session -> {
            session.doing("listing its binlog files");
            return session.flavor().identity().equals(commit.server()) ? session.query("SHOW BINARY LOGS") : List.of();
        }));
    }

    @Override
    public Decoder decoder(SchemaHistory schemas) {
        return new RowDecoder(server().flavor(), parser().dialect().collations(), router(), schemas, texts);
    }

    /**
     * One of the source's tables as the task sees it, which is without its dropped columns.
     *
     * @throws TableStop if its --where or --drop-column cannot be used
     */
    public Table filtered(Table table) {
        Table stripped = LeftOut.strip(parser(), table);
        RowFilter.of(router(), stripped, texts);
        return stripped;
    }

    @Override
    public Map<TableName, List<ForeignKey>> foreignKeys(Collection<TableName> tables) {
        return tables.isEmpty()
                ? Map.of()
                : ask(session -> {
                    session.doing("reading its foreign keys");
                    return tables.stream()
                            .collect(toMap(
                                    name -> name,
                                    name -> router().onTarget(new Catalog(session)
                                            .foreignKeys(router().onSource(name)).stream()
                                                    .filter(key ->
                                                            !LeftOut.foreignKey(router(), router().onSource(name), key))
                                                    .toList())));
                });
    }

    @Override
    public BitSet within(Table table, List<KeyRange> ranges, List<Row> rows) {
        return KeyOrder.of(table)
                .orElseThrow()
                .within(
                        ranges,
                        rows.stream().map(new RowPatch(table)::keyOf).toList(),
                        query -> ask(session -> {
                            session.doing("comparing keys of " + table.name());
                            return session.query(query);
                        }));
    }

    @Override
    public SourceReader reader(SourceReader.Options options, SourceLimits limits) {
        return new MysqlReader(this, options, limits, clock);
    }
}
