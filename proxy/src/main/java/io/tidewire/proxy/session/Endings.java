package io.tidewire.proxy.session;

import io.netty.util.concurrent.ScheduledFuture;
import io.tidewire.core.io.LinkFailure;
import io.tidewire.proxy.ddl.Ddl;
import io.tidewire.proxy.wire.Command;
import io.tidewire.proxy.wire.Err;
import io.tidewire.proxy.wire.MalformedPacketException;
import io.tidewire.proxy.wire.Packet;
import java.time.Duration;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Ends a conversation when a peer leaves or stalls or the proxy shuts down, and tells the client and the log why. */
final class Endings {
    private static final Logger LOG = LoggerFactory.getLogger(Endings.class);
    private static final String MAY_RUN_ON = " The statement may still be running.";

    /** Few clients have a shorter read timeout. */
    private static final long LIKELY_TIMEOUT_MILLIS = 400;

    private final Link link;
    private final Conversation conversation;
    private final Duration timeout;
    private @Nullable ScheduledFuture<?> watch;
    private boolean quitting;
    private boolean backendHasExplained;
    private boolean overdue;

    Endings(Link link, Conversation conversation) {
        this.link = link;
        this.conversation = conversation;
        timeout = link.sessions.settings.limits().statement();
    }

    void sent(Exchange exchange) {
        quitting |= exchange.command == Command.QUIT;
        backendHasExplained = false;
        if (watch == null && !timeout.isZero()) {
            watch = link.after(timeout.toNanos(), this::checkSilence);
        }
    }

    /** A server may send an error before it closes an idle connection. */
    void unprompted(Packet packet) {
        if (packet.type() != Err.TYPE) {
            // Answers could no longer be matched to commands, and a DDL might be given another's outcome.
            throw new MalformedPacketException("a packet that no command asked for");
        }
        backendHasExplained = true;
    }

    private void checkSilence() {
        watch = null;
        Exchange oldest = conversation.oldest();
        if (oldest == null || link.backend.isClosed()) {
            return;
        }
        boolean clientsTurn = conversation.streaming() != null || link.client.scanner.isInsidePacket();
        long now = System.nanoTime();
        long silent = Math.min(now - oldest.started, now - link.backend.lastHeard());
        silent = conversation.unanswered() == 1 ? Math.min(silent, now - link.client.lastHeard()) : silent;
        if (clientsTurn || conversation.run() != null || !oldest.mayTimeOut()) {
            watch = link.after(timeout.toNanos(), this::checkSilence);
        } else if (silent < timeout.toNanos()) {
            watch = link.after(timeout.toNanos() - silent, this::checkSilence);
        } else {
            close(
                    Err.LINK_STALLED,
                    link.backendStall("running " + oldest, "--statement-timeout", timeout, oldest.started, MAY_RUN_ON));
        }
    }

    private void stopWatching() {
        if (watch != null) {
            watch.cancel(false);
        }
    }

    void backendLost(Throwable how) {
        stopWatching();
        DdlRun run = conversation.run();
        Exchange oldest = conversation.oldest();
        if (run != null) {
            String doing = run.isHeld() ? "holding a copy of " : "running ";
            String facts = link.backendFailure(doing + run.ddl, how, run.exchange.started, 0, MAY_RUN_ON);
            close(Err.LINK_LOST, facts);
            run.backendLost(facts);
        } else if (oldest != null) {
            close(
                    Err.LINK_LOST,
                    link.backendFailure(
                            "running " + oldest,
                            how,
                            oldest.started,
                            0,
                            Command.isDump(oldest.command) ? "" : MAY_RUN_ON));
        } else if (quitting) {
            link.client.close();
        } else {
            String facts = link.backendFailure(
                    "idle",
                    how,
                    link.backend.lastHeard(),
                    0,
                    " No statement was running. After a long idle time, the cause is likely the server's wait_timeout.");
            new Farewell(link, Err.LINK_LOST.payload(facts)).enter(backendHasExplained);
        }
    }

    void clientLeft(Throwable how) {
        stopWatching();
        DdlRun run = conversation.run();
        Exchange awaited = awaited();
        if (how instanceof MalformedPacketException) {
            LOG.warn("Closed the connection of {}: {}.", link.client, how.getMessage());
            link.sessions.meters.failure("client", how);
            tell(Err.MALFORMED, "The client broke the protocol: " + how.getMessage() + ".");
        } else if (awaited != null && !Command.isDump(awaited.command)) {
            link.sessions.meters.failure("client", "gave_up");
            LOG.warn(
                    "Having waited {} ms for {}, {} (user {}) left{}. {}",
                    Link.millisSince(awaited.started),
                    run != null ? run.ddl : awaited,
                    link.client,
                    Ddl.printable(conversation.identity().user()),
                    LinkFailure.causeOf(how) == LinkFailure.Cause.CLOSED
                            ? ""
                            : " (" + LinkFailure.causeOf(how).name().toLowerCase(Locale.ROOT) + ")",
                    whyItLeft(awaited, run));
        }
        if (run == null || !run.clientLeft()) {
            link.backend.close();
        }
    }

    /** The command whose answer the client reads next. */
    private @Nullable Exchange awaited() {
        DdlRun run = conversation.run();
        return run != null ? run.exchange : conversation.oldest();
    }

    private String whyItLeft(Exchange awaited, @Nullable DdlRun run) {
        if (awaited.shift > 0 && run != null && run.keepsAlive()) {
            return "It was being kept waiting, so the cause is likely a deadline, a cancel or an exit.";
        }
        long silent = Link.millisSince(awaited.started);
        silent = run != null ? silent : Math.min(silent, Link.millisSince(link.backend.lastHeard()));
        return silent < LIKELY_TIMEOUT_MILLIS
                ? "It had not been waiting in silence for long."
                : "It had heard nothing for " + silent
                        + " ms, so the cause is likely its own read timeout (socketTimeout, readTimeout or the like).";
    }

    void drain(boolean isOverdue) {
        overdue |= isOverdue;
        if (!link.client.isClosed() && (conversation.isAtRest() || (overdue && conversation.run() == null))) {
            close(Err.SHUTDOWN, "It is shutting down." + (conversation.oldest() == null ? "" : MAY_RUN_ON));
        }
    }

    void close(Err error, String message) {
        tell(error, message);
        link.backend.close();
    }

    /** An idle client reads the error as the answer to its next command. */
    private void tell(Err error, String message) {
        Exchange awaited = awaited();
        link.client.sequence = awaited == null ? 1 : awaited.sequence;
        link.client.closeWith(error.payload(message));
    }
}
