package io.tidewire.e2e.support;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.tidewire.cli.Main;
import io.tidewire.cli.settings.Bindings;
import io.tidewire.cli.settings.Flags;
import io.tidewire.cli.settings.KafkaBindings;
import io.tidewire.cli.settings.Resolver;
import io.tidewire.cli.settings.Values;
import io.tidewire.replicator.Replicator;
import io.tidewire.replicator.model.task.SourceLimits;
import io.tidewire.replicator.model.task.TaskSpec;
import io.tidewire.testkit.KafkaBroker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A topic on the broker that the tests share, and the task that fills it from a test's databases. */
public final class Topic {
    /** One message, as it was sent and as JSON. */
    public record Message(int partition, String text, JsonNode json) {
        public String field(String name) {
            return json.path(name).asText();
        }

        /** Its type, and its rows or its SQL. */
        @Override
        public String toString() {
            return field("type") + " "
                    + (json.path("isDdl").asBoolean()
                                    ? field("sql")
                                    : json.path("data")
                                            + (json.path("old").isNull() ? "" : " from " + json.path("old")))
                            .replace("\"", "");
        }
    }

    private static final ObjectMapper JSON = new ObjectMapper(JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .build());
    private static final AtomicInteger NAMES = new AtomicInteger();
    private static KafkaBroker shared;

    public final KafkaBroker broker;
    public final String name = "feed" + NAMES.incrementAndGet();
    private final Task task;
    private List<String> options = List.of();
    private SourceLimits limits = SourceLimits.DEFAULT;
    private long lastTaken;

    public Topic(Task task) throws Exception {
        this(task, sharedBroker());
    }

    public Topic(Task task, KafkaBroker broker) {
        this.task = task;
        this.broker = broker;
    }

    private static synchronized KafkaBroker sharedBroker() throws Exception {
        if (shared == null) {
            shared = new KafkaBroker("message.max.bytes=33000000");
        }
        return shared;
    }

    /** Options for the next runs, in which @ stands for the database. */
    public Topic with(String... more) {
        options = Stream.of(more)
                .map(option -> option.contains("://") ? option : option.replace("@", task.database))
                .toList();
        return this;
    }

    public Topic withPartitions(int count) throws Exception {
        broker.createTopic(name, count, Map.of());
        return this;
    }

    /** From now on, a run in this JVM copies a few rows at a time, each time in a new snapshot. */
    public Topic inSmallRanges() {
        limits = new SourceLimits(
                0, Integer.MAX_VALUE, limits.replicaLag(), List.of(), new SourceLimits.Pace(Duration.ZERO, 600));
        return this;
    }

    /** The arguments of check or replicate. */
    public List<String> arguments(String command) {
        List<String> arguments = new ArrayList<>(List.of(
                command, "--source", task.source.url(), "--target", broker.url(name), "--include", task.database));
        if (command.equals("replicate")) {
            arguments.addAll(List.of("--include", task.database + "_2", "--spool-dir", Tidewire.SPOOLS.toString()));
        }
        arguments.addAll(options);
        return arguments;
    }

    /** Runs status or recopy. */
    public Tidewire.Result order(String command, String... more) throws InterruptedException {
        return Tidewire.run(Stream.concat(Stream.of(command, "--target", broker.url(name)), Stream.of(more))
                .toList());
    }

    /** Runs the replicator in this JVM until it has caught up. */
    public Topic catchUp() throws IOException, InterruptedException {
        Values values = Resolver.resolve(
                        new Flags(Main.commandLine()
                                .parseArgs(arguments("replicate").toArray(String[]::new))
                                .subcommand()),
                        Map.of())
                .get(0);
        TaskSpec spec = Bindings.task(values);
        new Replicator(
                        new TaskSpec(
                                spec.source(),
                                spec.target(),
                                spec.task(),
                                spec.selection(),
                                spec.rules(),
                                spec.start(),
                                true,
                                spec.spool(),
                                spec.writers(),
                                limits),
                        KafkaBindings.target(values))
                .run();
        return this;
    }

    /** All committed messages of a topic, in the order of their ids. */
    public List<Message> read(String topic) {
        List<Message> messages = new ArrayList<>();
        broker.read(
                topic, record -> messages.add(new Message(record.partition(), record.value(), parse(record.value()))));
        messages.sort(Comparator.comparing(
                        (Message message) -> message.json().path("id").asLong())
                .thenComparing(Message::partition));
        return messages;
    }

    public static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The messages since the last call. */
    public List<Message> take() {
        List<Message> messages = read(name).stream()
                .filter(message -> message.json().path("id").asLong() > lastTaken)
                .toList();
        messages.forEach(message -> lastTaken = message.json().path("id").asLong());
        return messages;
    }

    /** The same as short lines, in which the database is called @. */
    public List<String> takeLines() {
        return take().stream()
                .map(message -> message.toString().replace(task.database, "@"))
                .toList();
    }
}
