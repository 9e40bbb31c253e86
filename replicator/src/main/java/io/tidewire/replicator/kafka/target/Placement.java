package io.tidewire.replicator.kafka.target;

import io.tidewire.replicator.model.rules.Selection;
import io.tidewire.replicator.model.rules.TableStop;
import io.tidewire.replicator.model.schema.Table;
import io.tidewire.replicator.model.schema.TableName;
import io.tidewire.replicator.stop.StopCode;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses the topic and the partition of a table's messages. The first rule that matches the source's name counts. */
public record Placement(
        String defaultTopic, List<TopicRule> topics, List<PartitionRule> partitions, boolean hashesDatabase) {
    /** One --topic rule. Its name may have {database} and {table}. */
    public record TopicRule(Selection.Glob tables, String name) {
        public static TopicRule parse(String text) {
            String[] sides = text.split("=", -1);
            if (sides.length != 2 || !KafkaUrl.isTopic(sides[1].strip().replaceAll("\\{(database|table)}", "x"))) {
                throw new IllegalArgumentException(
                        "it is a pattern, = and a topic, which may have {database} and {table}: shop.*={database}_{table}");
            }
            return new TopicRule(Selection.Glob.parse(sides[0].strip()), sides[1].strip());
        }

        @Override
        public String toString() {
            return tables + "=" + name;
        }
    }

    /** One --partition-by rule, in Canal's notation. With no {@code columns}, the table's name is hashed. */
    public record PartitionRule(Selection.Glob tables, List<String> columns) {
        private static final String KEY = "$pk$";

        public static PartitionRule parse(String text) {
            String[] sides = text.split(":", 2);
            List<String> columns = sides.length == 1
                    ? List.of()
                    : Stream.of(sides[1].split("\\^", -1))
                            .map(name -> name.strip().toLowerCase(Locale.ROOT))
                            .toList();
            if (columns.contains("") || (columns.contains(KEY) && columns.size() > 1) || text.matches(".*[\\\\,].*")) {
                throw new IllegalArgumentException(
                        "it is a pattern with * and ?, alone or followed by :$pk$ or by columns, as in shop.orders:region^id");
            }
            return new PartitionRule(Selection.Glob.parse(sides[0].strip()), columns);
        }

        public boolean usesKey() {
            return columns.contains(KEY);
        }

        /** The positions of the hashed columns. {@code name} is the one that a stop has. */
        public List<Integer> positionsIn(Table table, TableName name) {
            if (usesKey()) {
                return table.key();
            }
            columns.stream()
                    .filter(column -> table.indexOf(column) < 0)
                    .findFirst()
                    .ifPresent(column -> {
                        throw new TableStop(
                                StopCode.KAFKA_SETTINGS,
                                name,
                                "it has no column " + column + ", which --partition-by '" + this + "' names.");
                    });
            return columns.stream().map(table::indexOf).toList();
        }

        @Override
        public String toString() {
            return tables + (columns.isEmpty() ? "" : ":" + String.join("^", columns));
        }
    }

    /** {@code name} is the one in the messages. As in Canal, it enters a topic's name in lower case. */
    public String topicOf(TableName onSource, TableName name) {
        return topics.stream()
                .filter(rule -> matches(rule.tables(), onSource))
                .findFirst()
                .map(rule -> rule.name()
                        .replace("{database}", legal(name.database()))
                        .replace("{table}", legal(name.name())))
                .orElse(defaultTopic);
    }

    private static String legal(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[^\\w-]", "_");
    }

    /** Canal ignores letter case too. */
    public static boolean matches(Selection.Glob tables, TableName name) {
        return Selection.Glob.parse(tables.toString().toLowerCase(Locale.ROOT)).matches(name.inLowerCase());
    }

    public Optional<PartitionRule> partitionRuleOf(TableName onSource) {
        return partitions.stream()
                .filter(rule -> matches(rule.tables(), onSource))
                .findFirst();
    }

    /** The same text for two tables whose equal rows go to the same place. */
    public String describe(TableName onSource, TableName name) {
        return "the topic " + topicOf(onSource, name)
                + partitionRuleOf(onSource)
                        .map(rule -> ", partitioned by "
                                + (rule.columns().isEmpty()
                                        ? "the name " + name.name()
                                        : String.join("^", rule.columns())
                                                + (hashesDatabase ? " and the name " + name.database() : "")))
                        .orElse("");
    }

    /** Canal's choice among so many partitions. */
    public static int partition(int hash, int count) {
        return Math.abs(Math.abs(hash) % count);
    }
}
