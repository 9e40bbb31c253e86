package io.tidewire.cli.dm;

import io.tidewire.cli.settings.UsageException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A task file of DM, with the file of each of its sources. */
record DmTask(
        Section file,
        String name,
        String metaSchema,
        String mode,
        boolean isSharded,
        Login target,
        List<Instance> instances) {
    static DmTask read(Path taskFile, List<Path> sourceFiles, Remarks remarks) {
        Section file = Section.ofFile(taskFile, "task");
        if (!file.has("mysql-instances")) {
            throw new UsageException(
                    taskFile + " has no mysql-instances. Give DM's task file first, and then its source files.");
        }
        Map<String, Section> sources = new LinkedHashMap<>();
        for (Path path : sourceFiles) {
            Section source = Section.ofFile(path, "source");
            if (sources.put(source.required("source-id"), source) != null) {
                throw source.mistake("source-id", "is that of an earlier file too");
            }
        }
        List<Instance> instances = new ArrayList<>();
        for (Section entry : file.sections("mysql-instances")) {
            String id = entry.required("source-id");
            Section source = sources.remove(id);
            if (source == null) {
                throw entry.mistake(
                        "source-id",
                        instances.stream().anyMatch(other -> other.id().equals(id))
                                ? "stands twice"
                                : "is in none of the source files. dmctl config export writes them all");
            }
            instances.add(new Instance(id, file, entry, source));
        }
        sources.values()
                .forEach(unused -> remarks.note(unused.place("source-id"), "The task does not use this source."));
        String mode = file.required("task-mode").toLowerCase(Locale.ROOT);
        if (!mode.matches("all|incremental|full|dump|load|load&sync")) {
            throw file.mistake("task-mode", "is all, incremental, full, dump, load or load&sync");
        }
        boolean isSharded = file.flag("is-sharding");
        if (!file.text("shard-mode").isEmpty() || isSharded) {
            remarks.note(
                    file.place(isSharded ? "is-sharding" : "shard-mode"),
                    "Tidewire has one way to follow the DDL of shards. See docs/merging.md.");
            isSharded = true;
        }
        String metaSchema = file.text("meta-schema");
        return new DmTask(
                file,
                file.required("name"),
                metaSchema.isEmpty() ? "dm_meta" : metaSchema,
                mode,
                isSharded,
                Login.of(file.section("target-database"), remarks),
                instances);
    }

    boolean followsBinlog() {
        return mode.matches("all|incremental|load&sync");
    }
}
