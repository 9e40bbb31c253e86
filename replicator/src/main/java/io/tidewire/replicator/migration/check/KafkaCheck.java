package io.tidewire.replicator.migration.check;

import io.tidewire.replicator.kafka.LiveSchemas;
import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.kafka.state.Orders;
import io.tidewire.replicator.kafka.state.StateTopic;
import io.tidewire.replicator.kafka.state.StoredState;
import io.tidewire.replicator.kafka.target.KafkaTarget;
import io.tidewire.replicator.kafka.target.Placement;
import io.tidewire.replicator.migration.findings.Consequence;
import io.tidewire.replicator.model.rules.Router;
import io.tidewire.replicator.model.rules.Rules;
import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.schema.Entry;
import io.tidewire.replicator.model.schema.ForeignKey;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.model.task.RecopyRequest;
import io.tidewire.replicator.model.task.ServerUrl;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.StoredTask;
import io.tidewire.replicator.mysql.client.Catalog;
import io.tidewire.replicator.mysql.client.Grants;
import io.tidewire.replicator.mysql.client.Session;
import io.tidewire.replicator.mysql.client.SourceServer;
import io.tidewire.replicator.mysql.sink.mapping.TargetLimits;
import io.tidewire.replicator.mysql.source.MysqlSource;
import io.tidewire.replicator.mysql.source.ScratchSchemas;
import io.tidewire.replicator.mysql.source.SourceChecks;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Lists everything that would stop a task into Kafka, and the changes that its consumers would not get. It creates nothing. */
public record KafkaCheck(
        MysqlSource source, Session from, KafkaTarget target, Brokers brokers, String task, SourceLimits limits) {
    public static CheckReport run(
            ServerUrl url, KafkaTarget target, Selection selection, Rules rules, String task, SourceLimits limits) {
        try (Session from = SourceServer.connect(url);
                Brokers brokers = new Brokers(target.cluster())) {
            return new KafkaCheck(
                            new MysqlSource(url, from, selection, rules, Clock.SYSTEM),
                            from,
                            target,
                            brokers,
                            task,
                            limits)
                    .run(true);
        }
    }

    /** The check at start-up is not {@code thorough}: it omits what the run will find at once anyway. */
    public CheckReport run(boolean thorough) {
        Router router = source.router();
        CheckReport findings = new CheckReport(router.routes());
        List<StoredTask> found = new ArrayList<>();
        findings.passes(() -> {
            try (StateTopic topic = new StateTopic(brokers, task, Clock.SYSTEM)) {
                if (!topic.exists()) {
                    brokers.tryCreating(topic.name());
                } else {
                    topic.readNotices();
                    StoredState state = new StoredState(task, topic.readState(false));
                    if (!new Orders(topic.notices(), state).open().containsKey(RecopyRequest.EVERYTHING)) {
                        found.add(state.read());
                    }
                }
            }
        });
        Optional<StoredTask> stored = found.stream().findFirst();
        stored.ifPresent(earlier -> findings.passes(() -> earlier.requireRoutes(router.routes())));
        if (!findings.passes(() -> SourceChecks.requireBinlog(from))) {
            return findings;
        }
        BinlogChecks binlog = new BinlogChecks(source, from, task, thorough, findings);
        binlog.checkBinlog(stored.flatMap(StoredTask::position));
        FilterChecks filters = new FilterChecks(source, from, findings);
        filters.requireSetting("binlog_row_image", "FULL", "a message has whole rows");
        filters.requireSetting("binlog_row_value_options", "", "a message has whole JSON values");
        findings.passes(this::requireSchemas);
        if (findings.passes(() -> SourceChecks.requireSelect(from, router.selection()))) {
            binlog.checkPatterns();
            filters.run(stored.map(StoredTask::rules).orElse(Rules.NONE), thorough);
            List<Entry> entries = new Catalog(from).selectedEntries(router);
            checkRules(entries, findings);
            findCascades(findings);
            if (thorough) {
                binlog.checkLocks(entries);
                findings.passes(() -> checkTables(findings));
            }
        }
        return findings;
    }

    private void requireSchemas() {
        if (target.schemaServer().isEmpty()
                && !from.variable("binlog_row_metadata").equals("FULL")) {
            throw new StopException(
                    StopCode.BINLOG_SETTINGS,
                    "The source's binlog does not describe its columns, and Kafka has no tables on which to try a DDL."
                            + " Run SET GLOBAL binlog_row_metadata=FULL on the source, which takes MySQL 8.0 or MariaDB 10.5, and put it in the server's settings."
                            + " Or name a spare server of the source's kind with --schema-server.");
        }
        target.schemaServer().ifPresent(url -> {
            try (Session scratch = new Session("schema server", url)) {
                SourceChecks.requireOtherServer(from, scratch);
                List<String> lacking = new Grants(scratch)
                        .lacking(ScratchSchemas.PREFIX + "0", List.of("CREATE", "ALTER", "DROP", "INDEX", "SELECT"));
                if (!scratch.flavor().isSameKind(from.flavor())) {
                    throw new StopException(
                            StopCode.TARGET_UNSUPPORTED,
                            "The source is " + from.flavor() + ", and the --schema-server " + scratch.flavor() + ".");
                } else if (!lacking.isEmpty()) {
                    throw new StopException(
                            StopCode.ACCESS_DENIED,
                            "The account on " + scratch.peer() + " lacks " + String.join(", ", lacking)
                                    + ". Grant it ALL on `" + ScratchSchemas.PREFIX + "%`.*.");
                }
            }
        });
    }

    private void checkRules(List<Entry> entries, CheckReport findings) {
        Stream.concat(
                        target.placement().topics().stream().map(Placement.TopicRule::tables),
                        target.placement().partitions().stream().map(Placement.PartitionRule::tables))
                .filter(tables -> entries.stream().noneMatch(entry -> Placement.matches(tables, entry.name())))
                .forEach(tables -> findings.warn("The --topic or --partition-by for '" + tables
                        + "' matches no selected table of the source now."));
        if (!target.sendsDdl()) {
            findings.warn(
                    "With --no-ddl-messages, consumers keep their rows through a TRUNCATE or DROP, and when a table is sent again.");
        }
    }

    private void findCascades(CheckReport findings) {
        from.doing("reading its foreign keys");
        List<TableName> children = from
                .query("SELECT DISTINCT CONSTRAINT_SCHEMA, TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS")
                .stream()
                .map(row -> new TableName(row.text(0), row.text(1)))
                .filter(name -> source.router().selection().has(source.router().normal(name)))
                .sorted()
                .toList();
        children.forEach(child -> findings.addAll(new Catalog(from)
                .foreignKeys(child).stream()
                        .filter(ForeignKey::cascades)
                        .map(
                                key -> Consequence.UNLOGGED_CASCADE.of(
                                        child + "." + key.name(),
                                        "changes cascade to it from " + key.parent(),
                                        "Have consumers apply the key's action, or have the application change the child rows itself."))
                        .toList()));
    }

    private void checkTables(CheckReport findings) {
        Router router = source.router();
        Set<String> topics = new TreeSet<>(Set.of(target.placement().defaultTopic()));
        for (Table table : LiveSchemas.definitions(source, limits, any -> true).tables()) {
            findings.passes(() -> {
                TableName name = router.onTarget(table.name());
                TargetLimits.checkSource(source.parser().routed(table));
                target.placement().partitionRuleOf(table.name()).ifPresent(rule -> rule.positionsIn(table, name));
                topics.add(target.placement().topicOf(table.name(), name));
            });
        }
        topics.forEach(topic -> findings.passes(() -> brokers.find(topic)
                .ifPresentOrElse(
                        found -> {
                            if (found.keepsKeys()) {
                                findings.addProblem(
                                        StopCode.KAFKA_SETTINGS,
                                        "The topic " + topic
                                                + " is compacted, and Canal's messages have no key. Set cleanup.policy=delete.");
                            }
                        },
                        () -> brokers.tryCreating(topic))));
    }
}
