package io.tidewire.replicator.migration;

import java.util.List;

/** Takes what a command has to say, in both its forms. */
public interface Report {
    /** A sentence that has no other structure. */
    record Note(String note) {}

    /** {@code items} are printed as JSON, or else {@code lines} for people. */
    void add(List<? extends Record> items, List<String> lines);

    default void note(String sentence) {
        add(List.of(new Note(sentence)), List.of(sentence));
    }
}
