package io.tidewire.cli.settings;

import static java.util.stream.Collectors.toSet;

import io.tidewire.cli.settings.ValueType.ListOf;
import io.tidewire.cli.settings.ValueType.Scalar;
import io.tidewire.core.io.HostPort;
import io.tidewire.proxy.settings.Limits;
import io.tidewire.replicator.kafka.target.Placement;
import io.tidewire.replicator.model.rules.CollationRule;
import io.tidewire.replicator.model.rules.Filters;
import io.tidewire.replicator.model.rules.Ignore;
import io.tidewire.replicator.model.rules.Merge;
import io.tidewire.replicator.model.rules.Routes;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StartingPoint;
import io.tidewire.replicator.model.task.Writers;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Declares every setting, in the order of --help and of the reference in docs/settings.md. */
public final class Settings {
    /** The key under which import-dm lists what the user has to decide. It is no setting, so a file that has it does not load. */
    public static final String DECISIONS_KEY = "decide-these-then-delete-this-key";

    private static final List<Setting<?>> ALL = new ArrayList<>();

    private static final Set<String> REPLICATE = Set.of("replicate");
    private static final Set<String> PROXY = Set.of("proxy");
    private static final Set<String> SWITCH = Set.of("switch");
    private static final Set<String> DEADLOCK = Set.of("deadlock");
    private static final Set<String> TABLE_COMMANDS = Set.of("check", "replicate", "verify");
    private static final Set<String> KAFKA_COMMANDS = Set.of("check", "replicate");
    private static final Set<String> NAMING_COMMANDS = Set.of("check", "replicate", "verify", "accounts");
    private static final Set<String> TARGET_COMMANDS = Set.of(
            "check",
            "replicate",
            "status",
            "verify",
            "rehearsal",
            "switch",
            "cutover",
            "reopen",
            "recopy",
            "skip-ddl",
            "replace-ddl");
    private static final Set<String> ALL_COMMANDS = Stream.of(TARGET_COMMANDS, NAMING_COMMANDS, PROXY, DEADLOCK)
            .flatMap(Set::stream)
            .collect(toSet());

    public static final ServerSettings SOURCE = server(
            Set.of("check", "replicate", "verify", "switch", "cutover", "accounts"),
            "source",
            true,
            "The MySQL or MariaDB to read",
            "the source's");
    public static final ServerSettings TARGET = server(
            TARGET_COMMANDS,
            "target",
            true,
            "Where the rows go. It is kafka://host[:port]/topic, or a server, or a TiDB cluster with commas between its hosts",
            "the target's");

    static {
        // The proxy takes the same keys, and reads them as SOURCE and TARGET do, but it can do without them.
        server(
                PROXY,
                "source",
                false,
                "With no --backend, the source of the migration to stand in front of",
                "the source's");
        server(PROXY, "target", false, "That migration's target", "the target's");
    }

    // These three share a key and a type, and differ in their help and default.
    public static final Setting<String> TASK = withDefault(
            Set.of(
                    "check",
                    "replicate",
                    "proxy",
                    "rehearsal",
                    "switch",
                    "cutover",
                    "reopen",
                    "recopy",
                    "skip-ddl",
                    "replace-ddl"),
            "task",
            Types.TASK_NAME,
            "default",
            "The name under which the target keeps the progress, up to 64 characters.");
    public static final Setting<String> STATUS_TASK =
            optional(Set.of("status"), "task", Types.TASK_NAME, "Show only this task.");
    static final Setting<String> VERIFY_TASK = optional(
            Set.of("verify", "accounts"), "task", Types.TASK_NAME, "Take only this task of the settings file.");

    static final Setting<List<Selection.Glob>> INCLUDE = list(
            NAMING_COMMANDS,
            "include",
            Types.GLOB,
            "Take only these: 'database' or 'database.table', with * and ?. Default: every non-system database.");
    static final Setting<List<Selection.Glob>> EXCLUDE =
            list(NAMING_COMMANDS, "exclude", Types.GLOB, "Leave these out, also if they are included.");
    static final Setting<List<Routes.Rename>> RENAME = list(
            NAMING_COMMANDS,
            "rename",
            Types.RENAME,
            "Give a database or a table another name on the target: shop=eu or shop.orders=archive.orders.");
    static final Setting<List<Ignore>> IGNORE = list(
            TABLE_COMMANDS,
            "ignore",
            Types.IGNORE,
            "Do not apply these kinds of event to these tables: shop.log:delete,drop. The others are insert, update and truncate.");
    static final Setting<List<CollationRule>> COLLATION = list(
            TABLE_COMMANDS,
            "collation",
            Types.COLLATION,
            "Give columns of one collation another on the target: latin1_swedish_ci=utf8mb4_unicode_ci. Default: the nearest.");
    static final Setting<List<Merge>> MERGE = list(
            NAMING_COMMANDS,
            "merge",
            Types.MERGE,
            "Merge shards into one table: 'shop_*.orders_*=shop.orders'. Several tasks may name the same table.");
    static final Setting<String> ORIGIN_COLUMN = optional(
            TABLE_COMMANDS,
            "origin-column",
            Types.text("NAME"),
            "Give merged tables this column, which names each row's shard and joins every unique key.");
    static final Setting<List<Filters.Where>> WHERE = list(
            TABLE_COMMANDS,
            "where",
            Types.WHERE,
            "Take only the rows that meet a condition: 'shop.orders:total >= 50'.");
    static final Setting<List<Filters.DroppedColumn>> DROP_COLUMN = list(
            TABLE_COMMANDS,
            "drop-column",
            Types.COLUMN,
            "Leave a column out: shop.users.ssn. The source needs binlog_row_metadata=FULL.");
    static final Setting<Path> KAFKA_PROPERTIES = optional(
            Set.of("check", "replicate", "status", "recopy"),
            "kafka-properties",
            Types.FILE,
            "Give Kafka's clients the properties in this file, such as those for TLS and SASL.");
    static final Setting<List<Placement.TopicRule>> TOPIC = list(
            KAFKA_COMMANDS,
            "topic",
            Types.TOPIC,
            "Send these tables to another Kafka topic than the target's: 'shop.*={database}_{table}'.");
    static final Setting<List<Placement.PartitionRule>> PARTITION_BY = list(
            KAFKA_COMMANDS,
            "partition-by",
            Types.PARTITIONING,
            "Spread these tables over the topic's partitions by Canal's hash: 'shop.*:$pk$'. Default: partition 0.");
    static final Setting<Boolean> NO_DATABASE_HASH = bool(
            KAFKA_COMMANDS,
            "no-database-hash",
            "Leave the database's name out of that hash, as canal.mq.database.hash=false does.");
    static final Setting<ZoneId> TIMESTAMP_ZONE = optional(
            KAFKA_COMMANDS,
            "timestamp-zone",
            Types.ZONE,
            "Print TIMESTAMP values for Kafka in this zone. Default: UTC.");
    static final Setting<Boolean> NO_DDL_MESSAGES =
            bool(KAFKA_COMMANDS, "no-ddl-messages", "Send only rows to Kafka, as Flink's reader needs.");
    static final ServerSettings SCHEMA_SERVER = server(
            KAFKA_COMMANDS,
            "schema-server",
            false,
            "For Kafka from a source without binlog_row_metadata=FULL, a spare server on which to try each DDL",
            "that server's");
    public static final Setting<List<String>> ACCEPT = list(
            Set.of("check", "rehearsal", "switch", "cutover"),
            "accept",
            Types.text("ID"),
            "Accept these findings: an id, a kind, or a pattern with * and ?.");
    public static final Setting<StartingPoint> START_AT = optional(
            Set.of("check", "replicate"),
            "start-at",
            Types.PLACE,
            "Copy nothing, as the target was loaded at this FILE:OFFSET or set of GTIDs. It counts only for a new task.");

    static final Setting<StartingPoint> REPLAY_UNTIL = optional(
            Set.of("check", "replicate"),
            "replay-until",
            Types.PLACE_OR_NOW,
            "With --start-at: the target may already have the changes up to this place, or up to 'now'. Replay them, and then compare the tables.");
    static final Setting<Boolean> UNTIL_CAUGHT_UP =
            bool(REPLICATE, "until-caught-up", "Exit once all that the source held at the start is applied.");
    static final Setting<Integer> WRITERS = withDefault(
            REPLICATE,
            "writers",
            Types.WRITER_COUNT,
            String.valueOf(Writers.DEFAULT_COUNT),
            "Write rows, and read a copy, on so many connections at a time, up to 64. 1 keeps the source's order of all commits.");
    static final Setting<Long> COPY_RATE = optional(
            REPLICATE,
            "copy-rate",
            Types.SIZE,
            "The most that a copy takes in a second, such as 20MB. Default: no limit.");
    static final Setting<Integer> MAX_THREADS_RUNNING = withDefault(
            Set.of("replicate", "verify"),
            "max-threads-running",
            Types.NUMBER,
            String.valueOf(SourceLimits.DEFAULT.threadsRunning()),
            "Read tables slowly while the source's Threads_running is above this.");
    static final Setting<Duration> MAX_REPLICA_LAG = withDefault(
            Set.of("replicate", "verify"),
            "max-replica-lag",
            Types.TIME,
            SourceLimits.DEFAULT.replicaLag().toSeconds() + "s",
            "Read tables slowly while the source is a replica that lags by more than this.");
    static final Setting<List<Selection.Glob>> ALLOW_TABLE_LOCK = list(
            Set.of("check", "replicate", "verify"),
            "allow-table-lock",
            Types.GLOB,
            "Let a copy lock these MyISAM or other non-transactional tables against writes for as long as it reads them.");
    public static final Setting<Boolean> REPAIR =
            bool(Set.of("verify"), "repair", "Have the task copy again the rows that differ.");
    static final Setting<Path> SPOOL_DIR = optional(
            Set.of("replicate", "verify"),
            "spool-dir",
            Types.FOLDER,
            "Where transactions wait for the target. Default: tidewire/spool in the user's cache folder.");
    static final Setting<Long> SPOOL_LIMIT = withDefault(
            REPLICATE, "spool-limit", Types.SPOOL_SIZE, "10GB", "The most that may wait there for each task.");

    public static final Setting<Duration> TIMEOUT = withDefault(
            Set.of("switch", "cutover"), "timeout", Types.TIME, "10m", "Wait this long for the target to catch up.");
    public static final Setting<Duration> MAX_PAUSE = withDefault(
            SWITCH, "max-pause", Types.TIME, "5s", "Undo a switch that would hold the applications for longer.");
    public static final Setting<Boolean> BACK =
            bool(SWITCH, "back", "Bring the source up to date, and move the applications back to it.");
    public static final Setting<Boolean> FENCE_ALL = bool(
            SWITCH,
            "fence-all",
            "Make the side that is left read-only although it also serves databases outside the task.");
    public static final Setting<Boolean> ONLY_PROXIES_WRITE = bool(
            SWITCH,
            "only-proxies-write",
            "With --back: nothing else writes to the target, so the pause need compare only the tables that the proxies have written.");
    public static final Setting<Boolean> RESET =
            bool(Set.of("rehearsal"), "reset", "Forget what has been mirrored so far, as after a cure.");
    public static final Setting<List<TableName>> TABLE = required(
            Set.of("recopy"),
            "table",
            new ListOf<>(Types.TABLE),
            "A table to copy again, by its name on the source. '*.*' forgets the checkpoint and copies everything.");
    public static final Setting<List<String>> SQL =
            required(Set.of("replace-ddl"), "sql", new ListOf<>(Types.text("DDL")), "One statement for the target.");

    static final Setting<HostPort> LISTEN =
            withDefault(PROXY, "listen", Types.ADDRESS, "127.0.0.1:6000", "Where clients connect.");
    static final Setting<List<HostPort>> BACKEND = list(
            PROXY,
            "backend",
            Types.BACKEND,
            "The server behind the proxy. Repeat it for several nodes of a TiDB cluster.");
    static final Setting<Boolean> MIRROR =
            bool(PROXY, "mirror", "In front of a migration, try the applications' statements on the target too.");
    static final Setting<List<String>> KEEP_ALIVE_USER = list(
            PROXY,
            "keep-alive-user",
            Types.text("USER"),
            "Keep this account's clients waiting through a DDL although the proxy does not know their driver.");
    public static final Setting<HostPort> HTTP = optional(
            Set.of("replicate", "proxy"),
            "http",
            Types.HTTP_ADDRESS,
            "Serve metrics, health and a replicator's status page here, read-only and without a login. The host defaults to 127.0.0.1.");
    static final Setting<Path> TLS_CERT =
            optional(PROXY, "tls-cert", Types.FILE, "Offer clients TLS with this PEM certificate chain.");
    static final Setting<Path> TLS_KEY = optional(PROXY, "tls-key", Types.FILE, "Its key, in PEM and PKCS #8.");
    static final Setting<Path> BACKEND_CA = optional(
            PROXY,
            "backend-ca",
            Types.FILE,
            "Use TLS to the backend, and check its certificate and name against these PEM authorities.");
    static final Setting<Boolean> BACKEND_TLS =
            bool(PROXY, "backend-tls", "The same, with the authorities that Java trusts.");
    static final Setting<Boolean> ALLOW_PLAINTEXT =
            bool(PROXY, "allow-plaintext", "Let traffic leave this host unencrypted although the backend offers TLS.");
    static final Setting<Boolean> PROXY_PROTOCOL =
            bool(PROXY, "proxy-protocol", "Tell the backend each client's address, in a PROXY header.");
    static final Setting<Boolean> EXPOSE_LOOPBACK_BACKEND = bool(
            PROXY,
            "expose-loopback-backend",
            "Let remote clients reach a backend on loopback, which takes them for local ones.");
    static final Setting<Boolean> DEADLOCK_VALUES =
            bool(PROXY, "deadlock-values", "Keep the values of statements in the log's stories of deadlocks.");
    static final Setting<Integer> MAX_CONNECTIONS = withDefault(
            PROXY,
            "max-connections",
            Types.NUMBER,
            String.valueOf(Limits.DEFAULT.connections()),
            "Refuse clients beyond this many.");
    static final Setting<Duration> LOGIN_TIMEOUT = withDefault(
            PROXY,
            "login-timeout",
            Types.TIME,
            Limits.DEFAULT.login().toSeconds() + "s",
            "End a login that takes longer.");
    static final Setting<Duration> STATEMENT_TIMEOUT = optional(
            PROXY,
            "statement-timeout",
            Types.TIME,
            "End a connection whose backend is silent for this long on a statement other than DDL. Default: none.");
    static final Setting<Duration> DRAIN_TIMEOUT = withDefault(
            PROXY,
            "drain-timeout",
            Types.TIME,
            Limits.DEFAULT.drain().toSeconds() + "s",
            "On SIGTERM, wait this long for transactions. A DDL is always waited for.");

    public static final ServerSettings SERVER = server(DEADLOCK, "server", false, "Ask this server", "its");
    public static final Setting<Boolean> WATCH =
            bool(DEADLOCK, "watch", "Ask the server every second, and print each new deadlock.");
    public static final Setting<Boolean> JSON = bool(
            Set.of("check", "status", "verify", "rehearsal", "switch", "cutover", "deadlock"),
            "json",
            "Print one JSON object a line.");
    public static final Setting<Boolean> COLUMNS =
            bool(DEADLOCK, "columns", "Print the columns of pt-deadlock-logger, between blanks.");
    public static final Setting<Boolean> TAB = bool(DEADLOCK, "tab", "The same, between tabs.");

    static final Setting<Path> CONFIG =
            optional(ALL_COMMANDS, "config", Types.FILE, "Read settings from this YAML file.");
    public static final Setting<LogFormat> LOG_FORMAT =
            withDefault(ALL_COMMANDS, "log-format", Types.LOG_FORMAT, "text", "text, or json for one object a line.");

    private Settings() {}

    static List<Setting<?>> all() {
        return List.copyOf(ALL);
    }

    static List<Setting<?>> of(String command) {
        return ALL.stream()
                .filter(setting -> setting.commands().contains(command))
                .toList();
    }

    private static <T> Setting<T> declare(Setting<T> setting) {
        ALL.add(setting);
        return setting;
    }

    private static <T> Setting<T> optional(Set<String> commands, String key, ValueType<T> type, String help) {
        return declare(new Setting<>(commands, key, type, null, false, help));
    }

    private static <T> Setting<T> required(Set<String> commands, String key, ValueType<T> type, String help) {
        return declare(new Setting<>(commands, key, type, null, true, help));
    }

    /** The default is written as a user would write it, so that the help shows the value that is used. */
    private static <T> Setting<T> withDefault(
            Set<String> commands, String key, Scalar<T> type, String text, String help) {
        return declare(
                new Setting<>(commands, key, type, type.parser().apply(text), false, help + " Default: " + text + "."));
    }

    private static Setting<Boolean> bool(Set<String> commands, String key, String help) {
        return declare(new Setting<>(commands, key, Types.BOOLEAN, false, false, help));
    }

    private static <T> Setting<List<T>> list(Set<String> commands, String key, Scalar<T> item, String help) {
        return declare(new Setting<>(commands, key, new ListOf<>(item), List.of(), false, help));
    }

    private static ServerSettings server(
            Set<String> commands, String key, boolean required, String help, String whose) {
        Setting<ServerSettings.Url> url = declare(new Setting<>(
                commands, key, Types.URL, null, required, help + ": mysql://user[:password]@host[:port]."));
        String variable = url.variable() + "_PASSWORD";
        return new ServerSettings(
                url,
                variable,
                optional(
                        commands,
                        key + "-password-file",
                        Types.FILE,
                        "Read " + whose + " password from a file. " + variable + " can hold it too."),
                optional(
                        commands,
                        key + "-tls",
                        Types.TLS_MODE,
                        "disabled, preferred, required, verify-ca or verify-identity. Default: preferred, or verify-identity with an authority."),
                optional(
                        commands,
                        key + "-ca",
                        Types.FILE,
                        "Trust the authorities in this PEM file, in place of Java's."));
    }
}
