package io.tidewire.replicator.mysql.flavor;

import io.tidewire.core.sql.Syntax;
import io.tidewire.replicator.model.change.Position;
import io.tidewire.replicator.model.schema.Column;
import io.tidewire.replicator.model.schema.TableName;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Everything that differs between MySQL, MariaDB and TiDB, for one server version. No code outside this package knows which kind
 * of server it talks to: it asks for a {@link Feature}, a {@link Quirk} or a piece of SQL. The default methods here are those on
 * which MySQL and MariaDB agree. Immutable.
 */
public abstract class Flavor {
    private static final Pattern VERSION = Pattern.compile("(\\d+)\\.(\\d+)\\.(\\d+)");

    private final String title;
    private final Map<String, String> variables;
    private final Set<Enum<?>> traits = new HashSet<>();

    /** As one number: 80402 for 8.4.2. */
    final int version;

    Flavor(String title, Map<String, String> variables) {
        this.title = title;
        this.variables = Map.copyOf(variables);
        Matcher parts = VERSION.matcher(variables.getOrDefault("version", ""));
        version = parts.lookingAt()
                ? IntStream.rangeClosed(1, 3)
                        .map(i -> Integer.parseInt(parts.group(i)))
                        .reduce(0, (sum, part) -> sum * 100 + part)
                : 0;
    }

    /** Recognizes a server by what SHOW VARIABLES prints. */
    public static Flavor of(Map<String, String> variables) {
        if (variables.containsKey("tidb_snapshot")) {
            return new Tidb(variables);
        }
        return variables.containsKey("gtid_domain_id") ? new Mariadb(variables) : new Mysql(variables);
    }

    final void add(Enum<?>... featuresAndQuirks) {
        Collections.addAll(traits, featuresAndQuirks);
    }

    final void addIf(boolean condition, Enum<?>... featuresAndQuirks) {
        if (condition) {
            add(featuresAndQuirks);
        }
    }

    public final boolean has(Feature feature) {
        return traits.contains(feature);
    }

    public final boolean has(Quirk quirk) {
        return traits.contains(quirk);
    }

    /** A variable's value at login, and the empty string if the server has no such variable. */
    public final String variable(String name) {
        return variables.getOrDefault(name, "");
    }

    public final boolean hasVariable(String name) {
        return variables.containsKey(name);
    }

    /** Whether names of databases and tables that differ only in letter case are the same name. */
    public final boolean foldsCase() {
        return !variable("lower_case_table_names").equals("0");
    }

    /** Between servers of one kind, a DDL means the same and needs no translation. */
    public final boolean isSameKind(Flavor other) {
        return title.equals(other.title);
    }

    /** Servers of one series, such as MySQL 8.4, print a definition alike. */
    public final boolean isSameSeries(Flavor other) {
        return isSameKind(other) && version / 100 == other.version / 100;
    }

    /** Such as "MySQL 80402". */
    public final String release() {
        return title + " " + version;
    }

    @Override
    public final String toString() {
        return title;
    }

    // Sessions and catalogs

    /** How the server's SQL is tokenized, including which versioned comments it runs. */
    public Syntax syntax() {
        return Syntax.DEFAULT.onServer(false, version);
    }

    /** The session variables, as SQL values, that each of our sessions needs on this kind of server. */
    public Map<String, String> sessionSettings() {
        return Map.of("character_set_results", "binary");
    }

    /** The additional session variables that a session needs to write rows and run DDL. */
    public Map<String, String> writerSettings() {
        // Since 8.4, MySQL refuses a foreign key to a key that is not unique, which MariaDB and earlier releases allow.
        return Map.of("default_storage_engine", "InnoDB", "restrict_fk_on_non_standard_key", "0");
    }

    /** Starts a transaction whose writes lock their rows at once. */
    public String begin() {
        return "BEGIN";
    }

    /** Starts a transaction that may put off its locks and its search for duplicate keys until it commits. */
    public String beginOptimistic() {
        return begin();
    }

    /** The bytes of memory that the server lets one transaction take. */
    public long transactionMemory() {
        return Long.MAX_VALUE;
    }

    /** Why Tidewire cannot work with the server's release, as a sentence that names it. */
    public Optional<String> unsupportedRelease(Queries server) {
        return Optional.empty();
    }

    /** The table of information_schema that lists the sessions of all nodes. */
    public String processList() {
        return "PROCESSLIST";
    }

    /** An expression over the process list for the percentage of a statement that is done, or 0. */
    public String statementProgress() {
        return "0";
    }

    /** A SELECT that the server ends with an error once it has taken this long, also while it waits for a lock. */
    public String withTimeLimit(String select, Duration limit) {
        return "SELECT /*+ MAX_EXECUTION_TIME(" + limit.toMillis() + ") */" + select.substring("SELECT".length());
    }

    /**
     * Gives the ids of the sessions that hold a metadata lock on a table. Its parameters are a LIKE pattern for the database, and
     * the table's name. Empty if the server does not record that.
     */
    public Optional<String> lockHoldersQuery() {
        return Optional.empty();
    }

    /** An EXPLAIN after which SHOW WARNINGS has the query in the server's own words. Planning may run subqueries, hence the limit. */
    public String rewritingExplain(String query, Duration limit) {
        return "EXPLAIN FORMAT=TRADITIONAL "
                + (query.regionMatches(true, 0, "SELECT", 0, "SELECT".length()) ? withTimeLimit(query, limit) : query);
    }

    /** Lists the number and name of each collation. */
    public String collationsQuery() {
        return "SELECT ID, COLLATION_NAME FROM information_schema.COLLATIONS";
    }

    // As a source

    /** Distinguishes this server's binlog from that of other servers. Checkpoints store it. */
    public String identity() {
        return title + " with server_id " + variable("server_id");
    }

    /** Whether an {@link #identity} is that of a server of this kind, whose GTIDs this one could continue. */
    public final boolean isKindOf(String identity) {
        return identity.startsWith(title + " ");
    }

    public String binlogStatusQuery() {
        return "SHOW MASTER STATUS";
    }

    /** All GTIDs of the binlog, given the result of {@link #binlogStatusQuery}. Empty if the server logs none. */
    public Optional<String> loggedGtids(Queries server, ResultRow binlogStatus) {
        return Optional.empty();
    }

    /** A name for each transaction that may be in the binlog although a new snapshot would not show it yet. */
    public Set<String> unfinishedCommits(Queries server) {
        return Set.of();
    }

    /** How many more such transactions there are, which have no GTID and so no name. */
    public long unfinishedAnonymousCommits(Queries server) {
        return 0;
    }

    /** The position of the session's open snapshot, without GTIDs. Empty if the server cannot tell. */
    public Optional<Position> snapshotPosition(Queries session) {
        return Optional.empty();
    }

    /** The GTIDs before a binlog offset. Empty if the server cannot tell, or if no transaction starts there. */
    public Optional<String> gtidsAt(Queries server, String file, long offset) {
        return Optional.empty();
    }

    /** Whether a text is in this server's notation for GTIDs. */
    public boolean readsGtids(String gtids) {
        return false;
    }

    /** Whether the server has executed the position's own transactions, and not just others with higher sequence numbers. */
    public boolean hasExecuted(Queries server, Position position) {
        return true;
    }

    /** Whether a server with the position's {@link #identity} still has the binlog that the position was read from. */
    public boolean hasSameBinlog(Queries server, Position position) {
        return true;
    }

    /** Gives the name and host of each role that an account has at login. Its parameters are the account's user and host. */
    public String defaultRolesQuery() {
        return "SELECT DEFAULT_ROLE_USER, DEFAULT_ROLE_HOST FROM mysql.default_roles WHERE USER = ? AND HOST = ?";
    }

    /** The privilege with which an account writes in spite of read_only, as information_schema names it. */
    public String readOnlyPrivilege() {
        return "SUPER";
    }

    /** The settings that stop writes. Privileged accounts pass the first, and none passes a second. */
    public List<String> readOnlyVariables() {
        return List.of("read_only");
    }

    /** The privilege that passes the first of those, if ALL PRIVILEGES does not include it. */
    public Optional<String> writerPrivilege() {
        return Optional.empty();
    }

    /** Gives a row for each replication channel, running or stopped. */
    public String replicaStatusQuery() {
        return "SHOW SLAVE STATUS";
    }

    /** What the server shows of its replication to an account that is denied {@link #replicaStatusQuery}, if anything. */
    public Optional<ReplicaSigns> replicaSigns(Queries server) {
        return Optional.empty();
    }

    /**
     * Signs that a server is a replica.
     *
     * @param appliedGtids moves whenever it applies a transaction of another server
     */
    public record ReplicaSigns(boolean isRunning, boolean hasBeenReplica, String appliedGtids) {}

    /** The names, by bit, of the sql_mode flags that only this kind of server has, and under which DDL can be translated. */
    public Map<Integer, String> ownSqlModes() {
        return Map.of();
    }

    /** The bits of sql_mode under which a DDL means something that no other kind of server can express. */
    public long untranslatableSqlModes() {
        return 0;
    }

    // As a target

    /** Whether sql_mode can be set to the numeric value from a binlog event of the same kind of server. */
    public boolean takesSqlModeBits() {
        return false;
    }

    /** Parallel writers need READ COMMITTED, under which a server that logs statements refuses writes. */
    public boolean takesParallelWriters() {
        return !variable("log_bin").equals("ON") || !variable("binlog_format").equals("STATEMENT");
    }

    /** The server's overhead for one more statement, expressed as the bytes of values that cost as much. */
    public int statementCost() {
        return 1_000;
    }

    /** The column of EXPLAIN FORMAT=TRADITIONAL that has the estimate of rows, counted from 0. */
    public int explainRowsColumn() {
        return 9;
    }

    /** The literal that a FLOAT or DOUBLE column stores as -0. Empty if the server stores 0 for every spelling. */
    public Optional<String> negativeZero(Column column) {
        return column.type().equals("float") ? Optional.of(Column.UNDERFLOW) : Optional.empty();
    }

    public String indexVisibility(boolean visible) {
        return visible ? "VISIBLE" : "INVISIBLE";
    }

    /** A collation's name as every release of this kind takes it. */
    public String collationName(String canonical) {
        return canonical;
    }

    /** A number that moves with a table's rows through RENAME and EXCHANGE PARTITION, and changes at TRUNCATE. */
    public abstract String tableId(Queries server, TableName table);

    /** Whether every account can read {@link #tableId}, so that it can prove any DDL's outcome. InnoDB's needs PROCESS. */
    public boolean showsTableIds() {
        return false;
    }

    static String innodbTableId(Queries server, String view, TableName table) {
        return server.row(
                        "SELECT MAX(TABLE_ID) FROM information_schema." + view + " WHERE NAME = ?",
                        table.database() + "/" + table.name())
                .text(0);
    }
}
