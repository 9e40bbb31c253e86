package io.tidewire.cli.dm;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** One source of a DM task: the task's file, the source's entry under mysql-instances, and the source's own file. */
record Instance(String id, Section task, Section entry, Section source) {
    private static final int DEFAULT_FLUSH_SECONDS = 30;

    /** The rules that the entry names in {@code reference}, and that the task defines under {@code definitions}. */
    List<Section> rules(String reference, String definitions) {
        return entry.texts(reference).stream()
                .distinct()
                .map(name -> task.section(definitions).rule(name, entry, reference))
                .toList();
    }

    /** The settings of "mydumper" or "syncer". Those that the entry names win over those that it holds. */
    Section unit(String unit) {
        String reference = unit + "-config-name";
        String name = entry.text(reference);
        return name.isEmpty() ? entry.section(unit) : task.section(unit + "s").rule(name, entry, reference);
    }

    /** An empty section if there is no list. The old spelling counts only where the new one is absent. */
    Section blockAllowList() {
        String reference = entry.text("block-allow-list").isEmpty() ? "black-white-list" : "block-allow-list";
        String name = entry.text(reference);
        return name.isEmpty()
                ? entry.section("no list")
                : task.section(
                                task.has("block-allow-list") || !task.has("black-white-list")
                                        ? "block-allow-list"
                                        : "black-white-list")
                        .rule(name, entry, reference);
    }

    List<Section> eventFilters() {
        return Stream.concat(rules("filter-rules", "filters").stream(), source.sections("filters").stream())
                .toList();
    }

    boolean isCaseSensitive() {
        boolean inTask = task.flag("case-sensitive");
        return source.flag("case-sensitive") || inTask;
    }

    boolean usesGtid() {
        return source.flag("enable-gtid");
    }

    /** How often a running DM task writes its checkpoint. */
    Duration flushInterval() {
        long seconds = unit("syncer").number("checkpoint-flush-interval", 0);
        return Duration.ofSeconds(seconds == 0 ? DEFAULT_FLUSH_SECONDS : seconds);
    }
}
