package io.tidewire.proxy.session;

import static java.util.Objects.requireNonNull;

import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.proxy.ddl.Ddl;
import io.tidewire.proxy.ddl.Ledger;
import io.tidewire.proxy.ddl.Outcome;
import io.tidewire.proxy.ddl.WaitingClients;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.Err;
import io.tidewire.proxy.wire.Ok;
import io.tidewire.proxy.wire.PacketScanner.Verdict;
import io.tidewire.proxy.wire.Reply;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One DDL in one session, from its arrival to its answer. It is either forwarded, and then read to its end even if the
 * client leaves; or it is held as a copy, and answered with the first one's outcome. Until that is decided, its packet
 * waits in the client's scanner.
 */
final class DdlRun implements Ledger.Sender {
    private static final Logger LOG = LoggerFactory.getLogger(DdlRun.class);

    /** Under a second, so that a read timeout of one second is met too. */
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(800);

    private enum State {
        HELD,
        /** Held, and repeating the first one's settings in this session before the answer. */
        CATCHING_UP,
        TO_FORWARD,
        FORWARDED,
        TO_DROP,
        OVER
    }

    final Ddl ddl;
    final Exchange exchange;
    private final Conversation conversation;
    private final Link link;
    private final Ledger ledger;
    private final InetAddress host;
    private final int packetBytes;
    private final boolean givesUpSilently;
    private final List<Ok> results = new ArrayList<>();
    private State state = State.HELD;
    private boolean keepsAlive;
    private Ledger.@Nullable Attempt attempt;
    private @Nullable ScheduledFuture<?> tick;

    /** What the ledger has decided, which waits until the proxy's own commands are answered. */
    private @Nullable Runnable decision;

    DdlRun(Conversation conversation, Ddl ddl, Exchange exchange, boolean keepsAlive, int packetBytes) {
        this.conversation = conversation;
        this.ddl = ddl;
        this.exchange = exchange;
        this.keepsAlive = keepsAlive;
        this.packetBytes = packetBytes;
        link = conversation.link;
        ledger = link.sessions.ledger;
        host = link.client.remote().getAddress();
        givesUpSilently = WaitingClients.givesUpSilently(conversation.identity());
    }

    void start() {
        tick = link.after(TICK_NANOS, this::tick);
        admit();
    }

    private void admit() {
        Ledger.Attempt admitted = ddl.outlivesSession()
                ? ledger.admit(ddl, this, conversation.scope().locksTables())
                : null;
        attempt = admitted;
        if (admitted == null || admitted.belongsTo(this)) {
            state = State.TO_FORWARD;
            return;
        }
        LOG.info("Holding {} from {}, as connection {} has sent the same", ddl, link.client, admitted.connectionId());
        if (inTransaction() && ddl.commitsFirst()) {
            // A DDL commits. That also frees locks that the first may be waiting for.
            inject(Command.QUERY, "COMMIT AND NO CHAIN NO RELEASE", () -> {});
        }
    }

    private boolean inTransaction() {
        return (conversation.status() & Ok.IN_TRANSACTION) != 0;
    }

    /** For the DDL's own packet, and then for those behind it. */
    Verdict takeVerdict() {
        if (state == State.TO_FORWARD) {
            state = State.FORWARDED;
            conversation.sent(exchange);
            return Verdict.PASS;
        }
        if (state == State.TO_DROP) {
            finish();
            return Verdict.DROP;
        }
        return Verdict.WAIT;
    }

    boolean isHeld() {
        return state == State.HELD || state == State.CATCHING_UP;
    }

    boolean keepsAlive() {
        return keepsAlive;
    }

    private void tick() {
        tick = link.after(TICK_NANOS, this::tick);
        // More behind it makes it part of a batch.
        keepsAlive &= link.client.scanner.heldBytes() == (isHeld() ? packetBytes : 0);
        if (keepsAlive && link.client.isWritable()) {
            exchange.shift++;
            send(new Ok(0, 0, (conversation.status() & Ok.MODES) | Ok.MORE_RESULTS).payload());
        }
        if (state == State.HELD && conversation.unanswered() == 0) {
            inject(Command.PING, "", () -> {}); // or the backend's wait_timeout would end the session
        }
    }

    private void send(byte[] payload) {
        link.client.sequence = exchange.sequence++;
        link.client.send(payload);
    }

    /** Sees each packet of the backend. */
    void saw(Exchange answering) {
        if (answering.equals(exchange)) {
            keepsAlive = false;
            Ok ok = exchange.reply.ok();
            if (ok != null) {
                results.add(ok);
            }
        }
    }

    /** The backend has answered the forwarded DDL. */
    void answered() {
        Reply reply = exchange.reply;
        Outcome outcome = new Outcome(List.copyOf(results), reply.results() > results.size(), reply.error(), null);
        link.sessions.meters.statement(true, System.nanoTime() - exchange.started);
        if (attempt != null) {
            ledger.end(attempt, outcome);
        }
        finish();
        if (link.client.isClosed()) {
            LOG.info(
                    "After {} ms, {} that {} abandoned has ended in {}",
                    Link.millisSince(exchange.started),
                    ddl,
                    link.client,
                    outcome);
            link.backend.close();
        }
    }

    /** Says whether the backend's connection has to stay, for the outcome. */
    boolean clientLeft() {
        keepsAlive = false;
        Ledger.Attempt left = attempt;
        boolean runsOn = left != null
                && state == State.FORWARDED
                && !link.client.scanner.isInsidePacket()
                && conversation.streaming() == null;
        if (left != null && runsOn) {
            ledger.leave(left, this);
            link.sessions.meters.abandoned.increment();
        } else {
            backendLost("Its client left before all of it was sent.");
        }
        return runsOn;
    }

    void backendLost(String facts) {
        if (attempt != null && attempt.belongsTo(this)) {
            ledger.end(attempt, Outcome.unknown(facts));
        } else if (attempt != null) {
            ledger.leave(attempt, this);
        }
        finish();
    }

    private void finish() {
        state = State.OVER;
        requireNonNull(tick).cancel(false);
        conversation.runEnded();
    }

    @Override
    public long connectionId() {
        return conversation.greeting.connectionId();
    }

    @Override
    public InetAddress host() {
        return host;
    }

    @Override
    public boolean givesUpSilently() {
        return givesUpSilently;
    }

    @Override
    public void released(@Nullable Outcome outcome) {
        link.execute(() -> decide(outcome == null ? this::admit : () -> adopt(outcome)));
    }

    @Override
    public void interrupted() {
        link.execute(() -> decide(() -> refuse(Err.INTERRUPTED.payload(
                "Query execution was interrupted. It was held as a copy of the DDL on connection "
                        + requireNonNull(attempt).connectionId() + ", which goes on unless that is killed too."))));
    }

    private void decide(Runnable next) {
        if (state == State.HELD) {
            decision = decision == null ? next : decision;
            carryOut();
            conversation.proceed();
        }
    }

    private void carryOut() {
        Runnable next = decision;
        if (next != null && state == State.HELD && conversation.unanswered() == 0) {
            decision = null;
            next.run();
        }
    }

    private void inject(int command, String argument, Runnable then) {
        conversation.inject(command, argument, reply -> {
            byte[] error = reply.error();
            if (isHeld() && error != null) {
                refuse(error);
            } else if (isHeld()) {
                then.run();
                carryOut();
            }
        });
    }

    /** Answers with an error of its own, which leaves the first one's outcome unheard. */
    private void refuse(byte[] error) {
        ledger.leave(requireNonNull(attempt), this);
        send(error);
        state = State.TO_DROP;
    }

    private void adopt(Outcome outcome) {
        Optional<List<String>> settings = ddl.settingsAfter(outcome);
        if (outcome.lost() != null) {
            link.client.sequence = exchange.sequence;
            link.client.closeWith(
                    Err.LINK_LOST.payload("This is a copy of a DDL whose outcome is unknown. " + outcome.lost()));
            link.backend.close();
            finish();
        } else if (settings.isEmpty() || inTransaction()) {
            answer(
                    outcome,
                    List.of(
                            Err.NOT_REPEATED.payload(
                                    "The same statements were sent before and have ended in " + outcome
                                            + ", after their client had left. They were not run again, and their results cannot be repeated in this session.")));
        } else {
            state = State.CATCHING_UP;
            catchUp(settings.get().iterator(), outcome);
        }
    }

    private void catchUp(Iterator<String> settings, Outcome outcome) {
        if (settings.hasNext()) {
            inject(Command.QUERY, settings.next(), () -> catchUp(settings, outcome));
            return;
        }
        List<byte[]> packets = new ArrayList<>();
        for (Ok result : outcome.results()) {
            packets.add(new Ok(
                            result.rows(),
                            result.insertId(),
                            (conversation.status() & Ok.MODES) | (result.status() & Ok.MORE_RESULTS))
                    .payload());
        }
        if (outcome.error() != null) {
            packets.add(outcome.error());
        }
        answer(outcome, packets);
    }

    private void answer(Outcome outcome, List<byte[]> packets) {
        ledger.heard(requireNonNull(attempt));
        link.sessions.meters.joined.increment();
        LOG.info(
                "Answered {} from {} with the first one's outcome, {}, and did not send it again",
                ddl,
                link.client,
                outcome);
        packets.forEach(this::send);
        state = State.TO_DROP;
    }
}
