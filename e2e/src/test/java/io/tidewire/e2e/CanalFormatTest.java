package io.tidewire.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tidewire.e2e.support.Canal;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Topic;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.api.common.functions.util.ListCollector;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.formats.json.canal.CanalJsonDeserializationSchema;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.DataType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Our messages beside those of Canal's real parser and builder for the same events, and in Flink's real reader. */
class CanalFormatTest {
    /** A type, and then its values. */
    private static final List<String> TYPES = List.of(
            "TINYINT|-128|127",
            "TINYINT(1)|0|1",
            "TINYINT UNSIGNED|255|127",
            "SMALLINT|-32768|7",
            "SMALLINT UNSIGNED|65535|1",
            "MEDIUMINT|-8388608|0",
            "MEDIUMINT UNSIGNED|16777215|3",
            "INT|-2147483648|2147483647",
            "INT UNSIGNED|4294967295|5",
            "INT(5) ZEROFILL|42|4000000000",
            "BIGINT|-9223372036854775808|1",
            "BIGINT UNSIGNED|18446744073709551615|9",
            "DECIMAL(10,2)|-1.5|0",
            "DECIMAL(65,30)|0.000000000000000000000000000001|12345678901234567890",
            "DECIMAL(5,0)|99999|-1",
            "FLOAT|1.1|1e10",
            "FLOAT(7,3)|1.125|-0.001",
            "DOUBLE|0.1|-1.7976931348623157e308",
            "BIT(1)|1|0",
            "BIT(13)|4097|2",
            "BIT(64)|18446744073709551615|1",
            "ENUM('a','b')|'b'|'a'",
            "SET('a','b','c')|'a,c'|''",
            "YEAR|2155|0",
            "DATE|'2020-02-29'|'0000-00-00'",
            "TIME|'-838:59:59'|'01:02:03'",
            "TIME(3)|'100:00:00.5'|'-00:00:00.001'",
            "TIME(6)|'23:59:59.000001'|'00:00:00'",
            "DATETIME|'2020-01-02 03:04:05'|'0000-00-00 00:00:00'",
            "DATETIME(1)|'9999-12-31 23:59:59.9'|'2020-01-02'",
            "DATETIME(6)|'2020-01-02 03:04:05.000100'|'1000-01-01'",
            "TIMESTAMP NULL|'2024-01-17 03:05:05'|'0000-00-00 00:00:00'",
            "TIMESTAMP(1) NULL|'2024-07-17 03:05:05.5'|'2038-01-19 03:14:07'",
            "TIMESTAMP(3) NULL|'2024-01-17 03:05:05.01'|'2024-01-17'",
            "TIMESTAMP(6) NULL|'2024-01-17 03:05:05.000001'|'1980-01-01'",
            "CHAR(5)|'é '|''",
            "CHAR(100)|'long'|'x'",
            "VARCHAR(300)|'a\"b\\\\c\\n😀'|' '",
            "TINYTEXT|'é'|''",
            "TEXT|'中'|'\\0'",
            "MEDIUMTEXT|'m'|''",
            "LONGTEXT|'l'|''",
            "BINARY(2)|X'00FF'|X'8001'",
            "VARBINARY(9)|X'0080FF22'|''",
            "TINYBLOB|X'C3'|''",
            "BLOB|X'00'|X'FF'",
            "MEDIUMBLOB|X'01'|''",
            "LONGBLOB|X'02'|''",
            "JSON|'{\"a\": [1, -2.5, true, null], \"bb\": \"é\"}'|'[]'",
            "POINT|POINT(1, 2)|POINT(0, 0)",
            "GEOMETRY|LINESTRING(POINT(0, 0), POINT(1, 1))|POINT(3, 4)");

    /** Canal 1.1.7 can log in to MariaDB, and to MySQL 8.0 with its older password plugin. */
    private static Server source(ServerKind kind) {
        assumeTrue(
                kind == ServerKind.MARIADB || Servers.hasOldMysql(),
                "Set " + Servers.OLD_MYSQL + " to a mysqld of 8.0.");
        return kind == ServerKind.MARIADB
                ? Servers.start(kind, "UTC", "--binlog-row-metadata=FULL")
                : Servers.startOldMysql(
                        "--binlog-row-metadata=FULL", "--default-authentication-plugin=mysql_native_password");
    }

    /** Canal has a gtid only if it is told to follow GTIDs, and drops some of a DECIMAL's trailing zeros. */
    private static List<String> comparable(List<Topic.Message> messages) {
        return messages.stream()
                .sorted(Comparator.comparing(Topic.Message::partition))
                .map(message -> message.partition() + " "
                        + ((ObjectNode) message.json())
                                .deepCopy()
                                .put("id", 0)
                                .put("ts", 0)
                                .put("gtid", ""))
                .map(text -> text.contains("decimal(") ? text.replaceAll("(\\.\\d*?)0+\"", "$1\"") : text)
                .toList();
    }

    private static void assertSameAsCanal(Task task, Topic topic, String script, int partitions, String hash)
            throws Exception {
        topic.catchUp().take();
        String from = task.binlogEnd();
        task.onSource("SET sql_mode = '', timestamp = 1700000000;\n" + script);
        List<String> theirs = comparable(Canal.messages(task.source, from, task.binlogEnd(), partitions, hash));
        List<String> ours = comparable(topic.catchUp().take());
        assertThat(ours)
                .filteredOn(message -> !theirs.contains(message))
                .as(
                        "Canal has %s",
                        theirs.stream()
                                .filter(message -> !ours.contains(message))
                                .toList())
                .isEmpty();
        assertThat(ours).isNotEmpty().isEqualTo(theirs);
    }

    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL"})
    void eachTypeStatementAndPartitionIsAsInCanal(ServerKind kind) throws Exception {
        try (Server source = source(kind);
                Task task = new Task(source, source, "shop")) {
            StringBuilder script = new StringBuilder();
            for (int i = 0; i < TYPES.size(); i++) {
                String[] type = TYPES.get(i).split("\\|");
                task.onSource("CREATE TABLE t" + i + " (id INT PRIMARY KEY, v " + type[0] + ")");
                script.append(
                        "INSERT INTO t%d VALUES (1, %s);\nUPDATE t%1$d SET v = %s;\nINSERT INTO t%1$d VALUES (2, NULL);\nDELETE FROM t%1$d;\n"
                                .formatted(i, type[1], type[2]));
            }
            assertSameAsCanal(
                    task,
                    new Topic(task)
                            .with("--timestamp-zone", ZoneId.systemDefault().getId()),
                    script.toString(),
                    1,
                    "");

            assertSameAsCanal(task, new Topic(task), """
                CREATE TABLE d (a INT, b INT);
                CREATE INDEX by_a ON d (a);
                DROP INDEX by_a ON d;
                ALTER TABLE d ADD c INT DEFAULT 1;
                ALTER TABLE d ADD UNIQUE KEY u (b);
                ALTER TABLE d DROP INDEX u;
                ALTER TABLE d RENAME TO e;
                RENAME TABLE e TO f;
                TRUNCATE f;
                DROP TABLE f;
                """, 1, "");

            task.onSource(
                    "CREATE TABLE by_key (b VARCHAR(9), a INT, n INT, PRIMARY KEY (a, b));\nCREATE TABLE by_columns LIKE by_key;\nCREATE TABLE by_name LIKE by_key;\nCREATE TABLE keyless (b VARCHAR(9), a INT, n INT);");
            Topic spread = new Topic(task)
                    .withPartitions(5)
                    .with(
                            "--partition-by",
                            "@.by_columns:b^n",
                            "--partition-by",
                            "@.by_name",
                            "--partition-by",
                            "@.*:$pk$");
            assertSameAsCanal(
                    task,
                    spread,
                    Stream.of("by_key", "by_columns", "by_name", "keyless")
                                    .map(
                                            "INSERT INTO %s VALUES ('é', 1, 1), ('b', 2, NULL), ('😀', 3, 3), ('d', 4, 4), ('e', 5, 5), ('f', 6, 6);\nDELETE FROM %<s WHERE a > 2;\n"
                                                    ::formatted)
                                    .collect(joining())
                            + "UPDATE by_key SET n = 9;",
                    5,
                    "shop.by_columns:b^n,shop.by_name,shop\\..*:$pk$");
        }
    }

    /** JSON_REPLACE with a shorter value leaves a gap in the stored document, which a later assignment closes. */
    @Test
    void jsonThatIsOnlyStoredAnotherWayHasNotChanged() throws Exception {
        try (Server source = source(ServerKind.MYSQL);
                Task task = new Task(source, source, "shop")) {
            task.onSource("""
        CREATE TABLE t (id INT PRIMARY KEY, n INT, j JSON);
        INSERT INTO t VALUES (1, 0, '{"a": "a long text", "b": 1}');
        UPDATE t SET j = JSON_REPLACE(j, '$.a', 'x');
        """);
            Topic topic = new Topic(task).catchUp();
            topic.take();
            task.onSource("UPDATE t SET n = 1, j = '{\"a\": \"x\", \"b\": 1}'");
            assertThat(topic.catchUp().take())
                    .map(message -> message.json().path("old").toString())
                    .containsExactly("[{\"n\":\"0\"}]");
        }
    }

    @Test
    void flinkReadsTheTopicAsAChangelog() throws Exception {
        try (Task task = Route.TUNED_MARIADB_TO_MARIADB.newTask()) {
            task.onSource(
                    "CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(9), d DECIMAL(5,2), at DATETIME(3));\nINSERT INTO t VALUES (1, 'x', 1.5, '2020-01-02 03:04:05.678'), (2, 'y', 2, NULL);");
            Topic topic = new Topic(task).with("--no-ddl-messages").catchUp();
            // The second row changes a column that the first keeps.
            task.onSource("UPDATE t SET a = 'z', d = 1.5;\nALTER TABLE t ADD KEY (a);\nDELETE FROM t WHERE id = 1;");
            DataType type = DataTypes.ROW(
                    DataTypes.FIELD("id", DataTypes.INT()),
                    DataTypes.FIELD("a", DataTypes.STRING()),
                    DataTypes.FIELD("d", DataTypes.DECIMAL(5, 2)),
                    DataTypes.FIELD("at", DataTypes.TIMESTAMP(3)));
            CanalJsonDeserializationSchema reader = CanalJsonDeserializationSchema.builder(
                            type, List.of(), TypeInformation.of(RowData.class))
                    .build();
            reader.open(null);
            List<RowData> rows = new ArrayList<>();
            for (Topic.Message message : topic.catchUp().take()) {
                reader.deserialize(message.text().getBytes(UTF_8), new ListCollector<>(rows));
            }
            assertThat(rows)
                    .map(Object::toString)
                    .containsExactly(
                            "+I(1,x,1.50,2020-01-02T03:04:05.678)",
                            "+I(2,y,2.00,null)",
                            "-U(1,x,1.50,2020-01-02T03:04:05.678)",
                            "+U(1,z,1.50,2020-01-02T03:04:05.678)",
                            "-U(2,y,2.00,null)",
                            "+U(2,z,1.50,null)",
                            "-D(1,z,1.50,2020-01-02T03:04:05.678)");
        }
    }
}
