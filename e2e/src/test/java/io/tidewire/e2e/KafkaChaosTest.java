package io.tidewire.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.tidewire.e2e.support.LongRun;
import io.tidewire.e2e.support.Route;
import io.tidewire.e2e.support.Task;
import io.tidewire.e2e.support.Tidewire;
import io.tidewire.e2e.support.Topic;
import io.tidewire.e2e.support.TopicConsumer;
import io.tidewire.testkit.JavaProcess;
import io.tidewire.testkit.KafkaBroker;
import io.tidewire.testkit.Programs;
import io.tidewire.testkit.Server;
import io.tidewire.testkit.ServerKind;
import io.tidewire.testkit.Servers;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No message is lost or repeated through kill -9 of the replicator and the broker, or a frozen replicator. -Dkills=N and -Dseed=N change the run. */
@LongRun
class KafkaChaosTest {
    private static final int KILLS = Integer.getInteger("kills", 6);

    /** With the copy's rate, the copy takes about half of the kills. */
    private static final int ROWS = 500 * KILLS;

    private final Random random = new Random(Integer.getInteger("seed", 1));
    private final AtomicBoolean done = new AtomicBoolean();

    /** An integer key is compared with a range's bounds here, and a text key on the source. */
    private static Task task(Server source, Server consumer, int rows) {
        Task task = new Task(source, consumer, "chaos");
        task.onSource("""
            CREATE TABLE by_number (id INT PRIMARY KEY, n INT NOT NULL, pad CHAR(100)) SELECT seq id, 0 n, REPEAT('x', 100) pad FROM seq_1_to_%d;
            CREATE TABLE by_text (id VARCHAR(9) PRIMARY KEY, n INT NOT NULL, pad CHAR(100)) SELECT CONCAT(IF(id %% 2, 'é', 'F'), id) id, n, pad FROM by_number;
            """.formatted(rows));
        return task;
    }

    private FutureTask<Integer> startLoad(Task task, int rows) {
        Random choices = new Random(random.nextLong());
        FutureTask<Integer> load = new FutureTask<>(() -> {
            int writes = 0;
            try (Connection connection = task.source.connect();
                    Statement sql = connection.createStatement()) {
                for (; !done.get(); writes++) {
                    boolean text = choices.nextBoolean();
                    Supplier<String> key = () -> {
                        int id = choices.nextInt(rows + rows / 5);
                        return text ? "'" + (id % 2 == 1 ? "é" : "F") + id + "'" : String.valueOf(id);
                    };
                    sql.execute((switch (choices.nextInt(5)) {
                                case 0 -> "INSERT IGNORE INTO %s VALUES (" + key.get() + ", 0, '')";
                                case 1 -> "DELETE FROM %s WHERE id = " + key.get();
                                case 2 ->
                                    "UPDATE IGNORE %s SET n = n + 1, id = " + key.get() + " WHERE id = " + key.get();
                                default -> "UPDATE %s SET n = n + 1 WHERE id >= " + key.get() + " ORDER BY id LIMIT 3";
                            })
                            .formatted(text ? "chaos.by_text" : "chaos.by_number"));
                    Thread.sleep(writes % 4 == 0 ? 4 : 0);
                }
            }
            return writes;
        });
        new Thread(load).start();
        return load;
    }

    /** Each update counts its row up by one, so within each partition an update has to start from the value that the row's last message had. */
    private static void assertEachChangeOnce(Task task, Topic topic) throws SQLException {
        List<Topic.Message> messages = topic.take();
        assertThat(messages)
                .filteredOn(message -> message.json().path("isDdl").asBoolean())
                .map(message -> message.field("type"))
                .containsExactly("QUERY", "CREATE", "CREATE");
        assertThat(messages).map(message -> message.field("id")).doesNotHaveDuplicates();
        Map<String, JsonNode> rows = new HashMap<>();
        for (Topic.Message message : messages) {
            for (int i = 0; i < message.json().path("data").size(); i++) {
                JsonNode row = message.json().path("data").get(i);
                ObjectNode before = row.deepCopy();
                if (message.json().path("old").has(i)) {
                    before.setAll((ObjectNode) message.json().path("old").get(i));
                }
                String place = message.partition() + message.field("table");
                assertThat((Object) rows.remove(place + before.path("id")))
                        .as(message::text)
                        .isEqualTo(message.field("type").equals("INSERT") ? null : before);
                if (!message.field("type").equals("DELETE")) {
                    rows.put(place + row.path("id"), row);
                }
            }
        }
        TopicConsumer.apply(messages, task.target);
        task.assertSameValues();
    }

    private static JavaProcess start(Topic topic) throws InterruptedException {
        JavaProcess replicator = Tidewire.start(topic.arguments("replicate"));
        Tidewire.await(
                replicator,
                () -> Stream.of("Following", "First copy", "Going on", "Waiting")
                        .anyMatch(replicator.err()::contains));
        return replicator;
    }

    @Test
    void killsDuringTheCopyAndAfterItLoseAndRepeatNothing() throws Exception {
        try (KafkaBroker broker = new KafkaBroker();
                Server source = Servers.start(ServerKind.MARIADB, "UTC", "--binlog-row-metadata=FULL");
                Task task = task(source, Route.MARIADB_TO_MARIADB.target(), ROWS)) {
            Topic topic = new Topic(task, broker)
                    .withPartitions(3)
                    .with("--partition-by", "@.*:$pk$", "--copy-rate", "200KB");
            FutureTask<Integer> load = startLoad(task, ROWS);
            int duringCopy = 0;
            int ofBroker = 0;
            JavaProcess replicator = start(topic);
            try {
                for (int kill = 0; kill < KILLS; kill++) {
                    Thread.sleep(random.nextInt(2500));
                    assertThat(replicator.alive()).as(replicator::err).isTrue();
                    duringCopy += replicator.err().contains("Following") ? 0 : 1;
                    if (kill % 4 == 1) {
                        ofBroker++;
                        broker.crash();
                        Thread.sleep(3000);
                    } else {
                        replicator.close();
                        replicator = start(topic);
                    }
                }
            } finally {
                done.set(true);
                replicator.close();
            }
            int writes = load.get();
            topic.with("--partition-by", "@.*:$pk$").catchUp();
            assertEachChangeOnce(task, topic);
            System.out.printf(
                    "%d kills, %d of them of the broker and %d during the copy, under %d writes%n",
                    KILLS, ofBroker, duringCopy, writes);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anIdleTaskReportsAnOutageOfItsBroker(boolean freezesFirst) throws Exception {
        try (Task task = task(Route.TUNED_MARIADB_TO_MARIADB.source(), Route.MARIADB_TO_MARIADB.target(), 1)) {
            KafkaBroker broker = new KafkaBroker();
            try (JavaProcess replicator = start(new Topic(task, broker))) {
                try (broker) {
                    Tidewire.await(replicator, () -> replicator.err().contains("Following"));
                    if (freezesFirst) {
                        // A heartbeat that is on its way fails for another reason than those after it.
                        broker.freeze();
                        Tidewire.await(
                                replicator,
                                () -> replicator.err().contains("Kafka at " + broker.address() + " failed"));
                    }
                }
                Tidewire.await(
                        replicator,
                        () -> replicator.err().contains("WARN No Kafka broker answers at " + broker.address()));
            }
        }
    }

    @Test
    void aCopyOfAFewRowsAtATimeSendsEachRowOnce() throws Exception {
        try (Task task = task(Route.TUNED_MARIADB_TO_MARIADB.source(), Route.MARIADB_TO_MARIADB.target(), 300)) {
            Topic topic = new Topic(task)
                    .withPartitions(3)
                    .with("--partition-by", "@.*:$pk$")
                    .inSmallRanges();
            FutureTask<Integer> load = startLoad(task, 300);
            try {
                topic.catchUp();
            } finally {
                done.set(true);
            }
            load.get();
            assertEachChangeOnce(task, topic.catchUp());
        }
    }

    @Test
    void aStandbyFencesAFrozenReplicator() throws Exception {
        try (Task task = task(Route.TUNED_MARIADB_TO_MARIADB.source(), Route.MARIADB_TO_MARIADB.target(), 300)) {
            Topic topic = new Topic(task).catchUp();
            FutureTask<Integer> load = startLoad(task, 300);
            try (JavaProcess first = start(topic);
                    JavaProcess standby = start(topic)) {
                assertThat(standby.err()).contains("Waiting as a standby");
                Programs.signal(first.pid(), "STOP");
                Tidewire.await(standby, () -> standby.err().contains("Following"));
                Programs.signal(first.pid(), "CONT");
                Tidewire.await(first, () -> first.err().contains("Waiting as a standby"));
                assertThat(standby.err()).doesNotContain("Trying again");
            } finally {
                done.set(true);
            }
            load.get();
            assertEachChangeOnce(task, topic.catchUp());
        }
    }
}
