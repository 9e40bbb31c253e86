package io.tidewire.replicator.kafka.state;

import io.tidewire.replicator.kafka.client.Brokers;
import io.tidewire.replicator.model.task.Finding;
import io.tidewire.replicator.model.task.Phase;
import io.tidewire.replicator.model.task.TaskMetrics;
import io.tidewire.replicator.stop.RetryException;
import io.tidewire.replicator.stop.StopException;
import io.tidewire.replicator.support.Clock;
import io.tidewire.replicator.support.Records;
import io.tidewire.replicator.support.Stopwatch;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.UUID;
import org.apache.kafka.clients.producer.Producer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps two replicators of a task from fencing each other in turn: the active one sends heartbeats, and a standby waits until they
 * end. Exactly once does not depend on it. It also fetches the operator's orders.
 */
public final class Presence implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Presence.class);
    private static final Duration EVERY = Duration.ofSeconds(1);
    private static final String FINDINGS = "findings";
    private static final int MOST_FINDINGS = 1_000;

    /** The name of the component is part of the stored format. */
    record Findings(List<Finding> findings) {}

    private final String holder = UUID.randomUUID().toString();
    private final Brokers brokers;
    private final StateTopic topic;
    private final TaskMetrics metrics;
    private final Clock clock;
    private final Producer<byte[], byte[]> producer;
    private final Thread thread = new Thread(this::run, "heartbeat");
    private boolean active;
    private int challenges;
    private volatile boolean challenged;
    private List<Finding> sentFindings = List.of();

    public Presence(Brokers brokers, StateTopic topic, TaskMetrics metrics, Clock clock) {
        this.brokers = brokers;
        this.topic = topic;
        this.metrics = metrics;
        this.clock = clock;
        producer = brokers.producer(Map.of("max.block.ms", 2_000));
        thread.setDaemon(true);
        thread.start();
    }

    public static List<Finding> findingsIn(StateTopic topic) {
        return Optional.ofNullable(topic.notices().get(FINDINGS))
                .map(json -> Records.parse(json, Findings.class).findings())
                .orElse(List.of());
    }

    /** Returns once no other replicator seems to have the task. From then on, this one says that it has. */
    public synchronized void claim() throws InterruptedException {
        // A replicator that has been fenced may have sent the latest heartbeat itself, so it first listens for the
        // other's.
        if (active) {
            active = false;
            clock.sleep(challenges > 0 ? EVERY.multipliedBy(2) : Duration.ZERO);
        }
        challenges = 0;
        Stopwatch silent = clock.stopwatch();
        for (Optional<Heartbeat> seen = Optional.empty(); ; clock.sleep(EVERY.dividedBy(2))) {
            topic.readNotices();
            Optional<Heartbeat> other =
                    Heartbeat.last(topic).filter(beat -> !beat.holder().equals(holder) && !beat.hasEnded());
            if (!other.equals(seen)) {
                seen = other;
                silent.restart();
            }
            if (other.isEmpty() || silent.hasRun(Heartbeat.TIMEOUT)) {
                break;
            }
            if (metrics.phase() != Phase.STANDBY) {
                LOG.info("Waiting as a standby: another replicator has the task, or had it a moment ago");
                metrics.enter(Phase.STANDBY);
            }
        }
        if (metrics.phase() == Phase.STANDBY) {
            metrics.enter(Phase.STARTING);
        }
        active = true;
        sentFindings = findingsIn(topic);
        beat();
    }

    /** Whether another replicator has claimed the task since the last call. A commit then shows which of the two is fenced. */
    public boolean wasChallenged() {
        boolean was = challenged;
        challenged = false;
        return was;
    }

    /** Reads the state through the topic's consumer, which the heartbeats share. */
    public synchronized NavigableMap<String, String> readState() {
        return topic.readState(true);
    }

    public Map<String, String> notices() {
        return topic.notices();
    }

    private void run() {
        String failure = null;
        try {
            while (true) {
                clock.sleep(EVERY);
                try {
                    tick();
                    if (failure != null) {
                        LOG.info("Kafka answers again");
                        metrics.enter(metrics.phase());
                    }
                    failure = null;
                } catch (RetryException | StopException e) {
                    // The task's producer waits for a minute before it reports an outage, and an idle one never does.
                    // An outage's first failure may be only a broken request, and the next one then names the cause.
                    String message = String.valueOf(e.getMessage());
                    if (!message.equals(failure) && !thread.isInterrupted()) {
                        LOG.warn("{}", message);
                        metrics.failed(message);
                        metrics.lostTarget();
                    }
                    failure = message;
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void tick() {
        if (active) {
            topic.readNotices();
            if (Heartbeat.last(topic)
                    .filter(beat -> !beat.holder().equals(holder))
                    .isPresent()) {
                challenged = true;
                challenges++;
            }
            beat();
        }
    }

    private void beat() {
        List<Finding> findings =
                metrics.findings().stream().limit(MOST_FINDINGS).toList();
        if (!findings.equals(sentFindings)) {
            send(FINDINGS, new Findings(findings));
            sentFindings = findings;
        }
        send(Heartbeat.KEY, Heartbeat.of(holder, metrics, clock));
    }

    private void send(String key, Record value) {
        brokers.call("sending a heartbeat", () -> producer.send(topic.notice(key, Records.print(value))));
    }

    /** Sends the last heartbeat, which says why the replicator has ended. */
    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        thread.interrupt();
        synchronized (this) {
            try {
                if (active) {
                    beat();
                }
            } catch (RetryException | StopException e) {
                LOG.debug("The last heartbeat cannot be sent", e);
            }
            active = false;
            producer.close(EVERY);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
