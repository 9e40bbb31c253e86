package io.tidewire.proxy.ddl;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The statements of one query or prepared statement. Immutable. */
public final class Request {
    private final String verb;
    private final List<Step> steps;
    private final @Nullable String digest;

    /**
     * Takes the statements.
     *
     * @param steps none if all are ordinary
     * @param digest of the whole text; null if that was not seen, or has no DDL
     */
    Request(String verb, List<Step> steps, @Nullable String digest) {
        this.verb = verb;
        this.steps = steps;
        this.digest = digest;
    }

    /** What to call it in a message. It is never a value or a name. */
    public String verb() {
        return verb;
    }

    List<Step> steps() {
        return steps;
    }

    @Nullable
    String digest() {
        return digest;
    }

    /** The same, where its text does not tell all that it does. */
    public Request withParameters() {
        return new Request(verb, steps, null);
    }

    public boolean isOrdinary() {
        return steps.isEmpty();
    }

    /** Whether {@link Scope#ddlOf} may find a DDL in it. */
    public boolean mayDefine() {
        return !isOrdinary() && steps.stream().anyMatch(Request::mayDefine);
    }

    static boolean mayDefine(Step step) {
        return step instanceof Step.Definition || step instanceof Step.Execute;
    }

    public boolean mayTimeOut() {
        return !mayDefine() && !steps.contains(Step.Plain.UNTIMED);
    }

    /** The connection whose statement it kills, or -1. */
    public long killedQuery() {
        return steps.size() == 1 && steps.get(0) instanceof Step.KillQuery kill ? kill.connectionId() : -1;
    }
}
