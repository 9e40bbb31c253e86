package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tidewire.e2e.support.Log;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.e2e.support.Topic;
import io.tidewire.replicator.stop.StopCode;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.testkit.Certificates;
import io.tidewire.testkit.KafkaBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What docs/kafka.md says of a task into Kafka. */
class KafkaTest {
    private static final String TABLE =
            "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(20));\nINSERT INTO t VALUES (1, 'a');\n";

    private static Task task(String script) {
        Task task = Route.TUNED_MARIADB_TO_MARIADB.newDirectTask();
        task.onSource(script);
        return task;
    }

    private static Topic copied(Topic topic) throws Exception {
        topic.catchUp().take();
        return topic;
    }

    private static void assertStops(Topic topic, StopCode code, String... texts) {
        assertThatThrownBy(topic::catchUp)
                .isInstanceOfSatisfying(
                        StopException.class,
                        stop -> assertThat(stop.stopCode())
                                .as(stop.getMessage())
                                .isEqualTo(code))
                .hasMessageContainingAll(texts);
    }

    @Test
    void aTimestampIsNeverPrintedInTheZoneOfTheJvm() throws Exception {
        String insert =
                "SET time_zone = '+00:00', @t = '2024-01-17 03:05:05';\nINSERT INTO z VALUES (@t, @t, @t, @t, @t);";
        try (Task task =
                task("CREATE TABLE z (a TIMESTAMP(0), b TIMESTAMP(1), c TIMESTAMP(3), d TIMESTAMP(6), e DATETIME);\n"
                        + insert)) {
            String row =
                    "INSERT [{a:2024-01-17 %s,b:2024-01-17 %<s.0,c:2024-01-17 %<s.000,d:2024-01-17 %<s.000000,e:2024-01-17 03:05:05}]";
            Topic utc = new Topic(task).with("--no-ddl-messages").catchUp();
            Topic shanghai = new Topic(task)
                    .with("--no-ddl-messages", "--timestamp-zone", "asia/shanghai")
                    .catchUp();
            task.onSource(insert);
            assertThat(utc.catchUp().takeLines()).containsExactly(row.formatted("03:05:05"), row.formatted("03:05:05"));
            assertThat(shanghai.catchUp().takeLines())
                    .containsExactly(row.formatted("11:05:05"), row.formatted("11:05:05"));
            assertStops(shanghai.with(), StopCode.RULES_CHANGED, "Asia/Shanghai");
        }
    }

    @Test
    void valuesThatCanalLosesArriveWhole() throws Exception {
        try (Task task = task(
                "CREATE TABLE v (l VARCHAR(5) CHARSET latin1, g TEXT CHARSET gbk, b BINARY(3), u UUID, i INET6, d DECIMAL(4,2));")) {
            Topic topic = copied(new Topic(task));
            task.onSource("INSERT INTO v VALUES ('é€', '中', 'a', '123e4567-e89b-12d3-a456-426655440000', '::1', 0);");
            assertThat(topic.catchUp().takeLines())
                    .containsExactly(
                            "INSERT [{l:é€,g:中,b:a\\u0000\\u0000,u:123e4567-e89b-12d3-a456-426655440000,i:::1,d:0.00}]");
        }
    }

    @Test
    void rowsBetweenTwoDdlAreDecodedByTheBinlogsOwnMetadata() throws Exception {
        try (Task task = task(TABLE)) {
            Topic topic = copied(new Topic(task));
            task.onSource("""
                ALTER TABLE t ADD u INT UNSIGNED, ADD l CHAR(2) CHARSET latin1 FIRST, ADD e ENUM('é', 'it''s');
                INSERT INTO t VALUES ('é', 2, 'b', 4000000000, 2);
                ALTER TABLE t DROP u, DROP l, DROP e;
                INSERT INTO t VALUES (3, 'c');
                """);
            List<Topic.Message> messages = topic.catchUp().take();
            assertThat(messages)
                    .map(message -> message.field("type"))
                    .containsExactly("ALTER", "INSERT", "ALTER", "INSERT");
            assertThat(messages.get(1)).hasToString("INSERT [{l:é,id:2,v:b,u:4000000000,e:2}]");
            assertThat(messages.get(1).text())
                    .contains(
                            "\"l\":\"char(2)\",\"id\":\"int(11)\",\"v\":\"varchar(20)\",\"u\":\"int unsigned\",\"e\":\"enum('é','it''s')\"",
                            "\"pkNames\":[\"id\"]");
        }
    }

    @Test
    void aDdlThatChangesRowsSendsTheTableAgainBehindATruncateInEachPartition() throws Exception {
        try (Task task = task(TABLE)) {
            Topic topic = copied(new Topic(task).withPartitions(3).with("--partition-by", "@.*:$pk$"));
            task.onSource("ALTER TABLE t ADD plain INT DEFAULT 7, MODIFY v VARCHAR(30) NOT NULL;");
            assertThat(topic.catchUp().takeLines()).hasSize(1);
            task.onSource("ALTER TABLE t ADD n INT AUTO_INCREMENT UNIQUE;");
            List<Topic.Message> messages = topic.catchUp().take();
            assertThat(messages)
                    .map(message -> message.field("type"))
                    .containsExactly("ALTER", "ERASE", "CREATE", "TRUNCATE", "TRUNCATE", "TRUNCATE", "INSERT");
            assertThat(messages.subList(3, 6)).map(Topic.Message::partition).containsExactly(0, 1, 2);
            assertThat(messages.get(6)).hasToString("INSERT [{id:1,v:a,plain:7,n:1}]");
        }
    }

    @Test
    void aKeyKeepsItsPartitionAndAMoveIsADeleteAndAnInsert() throws Exception {
        try (Task task = task(TABLE)) {
            Topic topic = new Topic(task)
                    .withPartitions(2)
                    .with("--partition-by", "@.t:$pk$", "--no-database-hash", "--no-ddl-messages")
                    .catchUp();
            try (Admin admin = topic.broker.admin()) {
                admin.createPartitions(Map.of(topic.name, NewPartitions.increaseTo(7)))
                        .all()
                        .get();
            }
            task.onSource("UPDATE t SET id = 3;\nUPDATE t SET id = 4;");
            assertThat(topic.catchUp().take())
                    .map(message -> message.partition() + " " + message)
                    .containsExactly(
                            "1 INSERT [{id:1,v:a}]",
                            "1 UPDATE [{id:3,v:a}] from [{id:1}]",
                            "1 DELETE [{id:3,v:a}]",
                            "0 INSERT [{id:4,v:a}]");
            assertStops(topic.with(), StopCode.RULES_CHANGED, "partitioned by $pk$");
        }
    }

    @Test
    void selectionsRenamesFiltersAndTopicsApply() throws Exception {
        try (Task task = task(
                "CREATE TABLE u (id INT PRIMARY KEY, age INT, ssn TEXT);\nINSERT INTO u VALUES (1, 30, 'secret'), (2, 5, 'secret');\n"
                        + TABLE)) {
            Topic topic = new Topic(task)
                    .with(
                            "--exclude",
                            "@.t",
                            "--rename",
                            "@.u=@.People",
                            "--where",
                            "@.u:age > 17",
                            "--drop-column",
                            "@.u.ssn",
                            "--topic",
                            "@.*={database}_{table}")
                    .catchUp();
            task.onSource(
                    "UPDATE u SET ssn = 'other';\nUPDATE u SET age = 35 - age;\nINSERT INTO t VALUES (2, 'secret');\nDROP TABLE t, u;");
            List<Topic.Message> messages = topic.catchUp().read(task.database + "_people");
            assertThat(messages)
                    .map(message -> message.toString().replace(task.database, "@"))
                    .satisfiesExactly(
                            create -> assertThat(create)
                                    .startsWith("CREATE CREATE TABLE IF NOT EXISTS `@`.`People`")
                                    .doesNotContain("ssn"),
                            copy -> assertThat(copy).isEqualTo("INSERT [{id:1,age:30}]"),
                            left -> assertThat(left).isEqualTo("DELETE [{id:1,age:30}]"),
                            entered -> assertThat(entered).isEqualTo("INSERT [{id:2,age:30}]"),
                            drop -> assertThat(drop).isEqualTo("ERASE DROP TABLE IF EXISTS `@`.`People`"));
            assertThat(messages).map(message -> message.field("table")).containsOnly("People");
        }
    }

    @Test
    void aRowAboveTheTopicsLimitStopsTheTaskUntilThatIsRaised() throws Exception {
        try (Task task = task("CREATE TABLE big (id INT PRIMARY KEY, v LONGTEXT);")) {
            Topic topic = new Topic(task);
            topic.broker.createTopic(topic.name, 1, Map.of("max.message.bytes", "20000"));
            copied(topic);
            task.onSource(
                    "INSERT INTO big SELECT seq, REPEAT('x', 9000) FROM seq_1_to_30;\nINSERT INTO big VALUES (77, REPEAT('x', 30000));");
            assertStops(
                    topic,
                    StopCode.ROW_REFUSED,
                    task.database + ".big",
                    "(id=77)",
                    "Raise max.message.bytes of the topic " + topic.name);
            assertThat(topic.order("status", "--json")
                            .json()
                            .get(0)
                            .path("stopCode")
                            .asText())
                    .isEqualTo("row-refused");
            try (Admin admin = topic.broker.admin()) {
                admin.incrementalAlterConfigs(Map.of(
                                new ConfigResource(ConfigResource.Type.TOPIC, topic.name),
                                List.of(new AlterConfigOp(
                                        new ConfigEntry("max.message.bytes", "50000"), AlterConfigOp.OpType.SET))))
                        .all()
                        .get();
            }
            assertThat(topic.catchUp().take().stream()
                            .flatMap(message -> message.json().path("data").valueStream()))
                    .hasSize(31);
        }
    }

    @Test
    void aTransactionThatTakesTooLongIsSentInPartsOnce(@TempDir Path folder) throws Exception {
        try (Task task = task("CREATE TABLE big (id INT PRIMARY KEY, v VARCHAR(9) CHARSET utf8mb4);");
                Log log = new Log()) {
            Topic topic = copied(new Topic(task));
            task.onSource("INSERT INTO big SELECT seq, 'x' FROM seq_1_to_1500000;");
            topic.with(
                            "--kafka-properties",
                            Files.writeString(folder.resolve("p"), "transaction.timeout.ms=500")
                                    .toString())
                    .catchUp();
            assertThat(log.text()).contains("It is applied in parts");
            AtomicInteger last = new AtomicInteger();
            topic.broker.read(
                    topic.name,
                    record -> Topic.parse(record.value())
                            .path("data")
                            .forEach(row -> assertThat(row.path("id").asInt()).isEqualTo(last.incrementAndGet())));
            assertThat(last).hasValue(1_500_000);
        }
    }

    @Test
    void checkNamesWhatIsMissingAndCreatesNothing() throws Exception {
        try (Task task = Route.MARIADB_TO_MARIADB.newDirectTask()) {
            task.onSource(TABLE
                    + "CREATE TABLE c (t INT, CONSTRAINT of_t FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE);");
            Topic topic = new Topic(task).with("--partition-by", "@.t:absent");
            Tidewire.Result result = Tidewire.run(topic.arguments("check"));
            assertThat(result.out())
                    .contains(
                            "binlog_row_metadata=FULL",
                            "--schema-server",
                            "unlogged-cascade:" + task.database + ".c.of_t",
                            "no column absent",
                            "Not ready: 2 problems");
            assertThat(Tidewire.run(topic.with("--schema-server", task.target.url())
                                    .arguments("check"))
                            .exitCode())
                    .isZero();
            assertThat(topic.order("status").err()).contains("The target has no task");
            assertThat(topic.order("verify", "--source", task.source.url()).err())
                    .contains("has to be a database here");
            assertThat(Tidewire.run(topic.with("--merge", "@.*=a.b").arguments("replicate"))
                            .err())
                    .contains("--merge does not go with Kafka");
        }
    }

    @Test
    void anOperatorCanHaveATableOrEverythingSentAgain() throws Exception {
        try (Task task = task(TABLE + "CREATE TABLE gone (n INT);")) {
            Topic topic = copied(new Topic(task));
            assertThat(topic.order("recopy", "--table", task.database + ".t").exitCode())
                    .isZero();
            assertThat(topic.order("status").out()).contains("finished", "Copy again  " + task.database + ".t");
            assertThat(topic.catchUp().take())
                    .map(message -> message.field("type"))
                    .containsExactly("ERASE", "CREATE", "TRUNCATE", "INSERT");
            assertThat(topic.catchUp().take()).isEmpty();

            task.onSource("DROP TABLE gone;");
            task.purgeBinlog();
            assertStops(topic, StopCode.BINLOG_PURGED, "--table '*.*'");
            assertThat(topic.order("recopy", "--table", "*.*").exitCode()).isZero();
            assertThat(topic.catchUp().take())
                    .map(message -> message.field("type") + " " + message.field("table"))
                    .containsExactly("ERASE gone", "QUERY ", "ERASE t", "CREATE t", "TRUNCATE t", "INSERT t");
        }
    }

    @Test
    void aTaskCanStartAtAPositionAndKeepsAPreparedXaTransaction() throws Exception {
        try (Task task = task(TABLE)) {
            Topic topic = new Topic(task).with("--start-at", task.binlogEnd());
            task.onSource(
                    "INSERT INTO t VALUES (2, 'b');\nXA START 'x';\nINSERT INTO t VALUES (3, 'c');\nXA END 'x';\nXA PREPARE 'x';");
            assertThat(topic.catchUp().takeLines()).containsExactly("INSERT [{id:2,v:b}]");
            task.onSource("XA COMMIT 'x';");
            assertThat(topic.catchUp().take())
                    .singleElement()
                    .satisfies(
                            message -> assertThat(message).hasToString("INSERT [{id:3,v:c}]"),
                            message -> assertThat(message.field("gtid"))
                                    .isEqualTo(task.source.value("SELECT @@gtid_binlog_pos")));
        }
    }

    @Test
    void aStatementThatMayHaveFiredATriggerStopsTheTask() throws Exception {
        try (Task task = task(
                TABLE
                        + "CREATE TABLE other (n INT);\nCREATE TRIGGER fills AFTER INSERT ON other FOR EACH ROW INSERT INTO t VALUES (NEW.n, 'x');")) {
            Topic topic = copied(new Topic(task).with("--exclude", "@.other"));
            task.onSource("SET binlog_format = STATEMENT;\nINSERT INTO other VALUES (5);");
            assertStops(topic, StopCode.UNKNOWN_STATEMENT, "has the trigger");
        }
    }

    @Test
    void tlsAndSaslGoByTheClientsPropertiesAndNoSecretIsShown(@TempDir Path folder) throws Exception {
        String module = "org.apache.kafka.common.security.plain.PlainLoginModule required ";
        try (Task task = task(TABLE);
                KafkaBroker broker = new KafkaBroker(
                        "listener.security.protocol.map=CLIENTS:SASL_SSL,CONTROLLER:PLAINTEXT,BROKERS:PLAINTEXT",
                        "sasl.enabled.mechanisms=PLAIN",
                        "listener.name.clients.plain.sasl.jaas.config=" + module + "user_app=\"s3cr3t-word\";",
                        "ssl.keystore.type=PKCS12",
                        "ssl.keystore.location=" + Certificates.LOOPBACK.store(),
                        "ssl.keystore.password=" + Certificates.PASSWORD)) {
            Map<String, String> outcomes = Map.of(
                    "password=\"s3cr3t-word\";",
                    "Caught up",
                    "password=\"wrong-s3cr3t\";",
                    "[access-denied]",
                    "password s3cr3t-word;",
                    "[kafka-settings]");
            for (Map.Entry<String, String> outcome : outcomes.entrySet()) {
                Path file = Files.writeString(
                        folder.resolve("client.properties"),
                        String.join(
                                "\r\n",
                                "\uFEFFsecurity.protocol=SASL_SSL",
                                "",
                                "SASL.mechanism = PLAIN ",
                                "acks=0",
                                "ssl.truststore.type=PEM",
                                "ssl.truststore.location=" + Certificates.LOOPBACK.certificate(),
                                "sasl.jaas.config=" + module + "username=\"app\" " + outcome.getKey()));
                Tidewire.Result result = Tidewire.run(new Topic(task, broker)
                        .with("--kafka-properties", file.toString(), "--until-caught-up")
                        .arguments("replicate"));
                assertThat(result.out() + result.err())
                        .contains(outcome.getValue())
                        .doesNotContain("s3cr3t");
            }
        }
    }
}
