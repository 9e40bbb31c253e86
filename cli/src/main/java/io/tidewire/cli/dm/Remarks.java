package io.tidewire.cli.dm;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the import has to tell the user. A remark that several sources cause is kept once. */
final class Remarks {
    private final Set<String> decisions = new LinkedHashSet<>();
    private final Map<String, Set<String>> placesByReason = new LinkedHashMap<>();

    /** For what would change which rows arrive. The settings do not load until the user has dealt with it. */
    void decide(String place, String text) {
        decisions.add(place + ": " + text);
    }

    /** For a key that can be left out, or a difference that the user should know. */
    void note(String place, String reason) {
        placesByReason.computeIfAbsent(reason, absent -> new LinkedHashSet<>()).add(place);
    }

    List<String> decisions() {
        return List.copyOf(decisions);
    }

    Map<String, Set<String>> notes() {
        return placesByReason;
    }
}
